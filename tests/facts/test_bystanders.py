import pytest

from kgpipe.facts.bystanders import is_bystander
from kgpipe.records import Mention, Span

OPENING = "Ada Quill was born in Lima."


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ("Most of the town was rebuilt by Orlo.", True),
        ("Orlo closed in May.", True),
        ("She joined Orlo.", False),
        ("The 54-year-old joined Orlo.", False),
        ("Orlo hired the former teacher.", False),
        ("Joined Orlo in 2010.", False),
        ("• Employer: Orlo", False),
        ("Employer | Orlo", False),
    ],
)
def test_a_later_sentence_must_refer_to_the_person(later, expected):
    text = f"{OPENING} {later}"
    evidence = Span(0, len(OPENING)), Span(len(OPENING) + 1, len(text))
    ada, orlo = (
        [Mention(text.index(name), text.index(name) + len(name), name, "", 0)] for name in ("Ada", "Orlo")
    )
    assert is_bystander(text, evidence, ada, orlo) is expected
    assert not is_bystander(text, evidence, orlo, ada)
