"""A flag costs a document its facts, so English of any shape must escape it."""

import pytest

from kgpipe.read.records.language import is_other_language

NAMES = [
    *("José García Márquez", "François Dupont", "Jürgen Müller", "Søren Kjærgaard", "Małgorzata Wiśniewska"),
    *("Giuseppe Esposito", "João Gonçalves", "Mehmet Yılmaz", "Nguyễn Văn Hùng", "Väinö Hämäläinen"),
]
NOBLES = [
    "Ursula von der Leyen",
    "Jan van den Berg",
    "Oscar de la Hoya",
    "Edwin van der Sar",
    "Ana dos Santos",
]
GERMAN = (
    "Die Regierung hat am Montag ein neues Gesetz beschlossen. Der Minister Karl Lauterbach sagte in Berlin, "
    "dass die Krankenhäuser mehr Geld bekommen sollen. Die Opposition kritisierte den Plan."
)
ENGLISH = [
    "Angela Merkel visited Paris.",
    "Pedro Almodóvar directed La piel que habito.",
    "Gabriel García Márquez wrote Cien años de soledad in Mexico City.",
    "Marcel Proust wrote À la recherche du temps perdu.",
    "Luis Buñuel (Spanish: director de cine español) died in Mexico.",
    "Xi Jinping (习近平) met Vladimir Putin (Владимир Владимирович Путин) in Beijing.",
    "Lu Xun (鲁迅,中国现代文学的奠基人之一,浙江绍兴人) was a writer.",
    "Siemens names Roland Busch chief executive",
    "Volkswagen Aktiengesellschaft: quarterly revenue, operating margin, dividend",
    "Patient denies dyspnea, angina, nausea. Meds: metoprolol, atorvastatin, lisinopril.",
    "Species: Quercus robur, Fagus sylvatica, Pinus sylvestris, Betula pendula, Alnus glutinosa",
    "Menu: spaghetti alla carbonara, risotto ai funghi, tiramisu",
    "Mario Draghi, ex officio, de facto, pro bono, ad interim",
    "Ana Silva, https://www.exemplo.pt/noticias/governo-aprova-nova-lei, ana.silva@universidade.pt",
    "lol omg gonna meet juan pablo ramirez tmrw, ttyl",
    "josé garcía márquez joined telefónica in são paulo",
    "jürgen müller works at münchener rückversicherung",
    "giuseppe esposito married francesca lombardi",
    ", ".join(NAMES),
    ", ".join(NOBLES * 6),
    "\n".join(f'"{name}" ({name})' for name in NAMES),
    "name|city|role\n" + "\n".join(f"{n}|{name}|München|midfielder" for n, name in enumerate(NAMES * 4)),
    "\n".join(f"{name} | {1950 + n} | São Paulo" for n, name in enumerate(NAMES * 8)) + f"\n{GERMAN}" * 2,
]
OTHERS = [
    GERMAN,
    GERMAN.lower(),
    "Le président Emmanuel Macron a rencontré mardi à Paris la chancelière Angela Merkel pour discuter de la "
    "crise. Selon Le Monde, les deux dirigeants ne sont pas parvenus à un accord sur la Grèce.",
    "El escritor Gabriel García Márquez nació en Aracataca, Colombia, el 6 de marzo de 1927 y murió en la "
    "Ciudad de México el 17 de abril de 2014. Su esposa fue Mercedes Barcha y trabajó para El Espectador.",
    "Лев Николаевич Толстой родился 9 сентября 1828 года в Ясной Поляне в Тульской губернии.",
    "鲁迅于1881年9月25日出生在浙江绍兴,1936年10月19日在上海去世。他曾在北京大学任教。",
    "De burgemeester Femke Halsema zei dinsdag in Amsterdam dat de gemeente geen geld heeft voor Ajax. "
    "Volgens De Telegraaf is Mark Rutte het daar niet mee eens, omdat hij in Brussel was.",
    "Il presidente Sergio Mattarella è nato a Palermo nel 1941 e ha studiato giurisprudenza a Roma.",
    "O presidente disse que a empresa não vai fechar a fábrica de São Paulo no próximo ano.",
    "Maria Skłodowska urodziła się w Warszawie i wyjechała na studia do Paryża, gdzie poznała męża.",
    "Jean Sibelius syntyi Hämeenlinnassa vuonna 1865 ja opiskeli musiikkia Helsingissä sekä Berliinissä.",
    "ولد نجيب محفوظ في القاهرة وحصل على جائزة نوبل في الأدب",
    "महात्मा गांधी का जन्म पोरबंदर में हुआ था और उन्होंने लंदन में कानून की पढ़ाई की।",
]


@pytest.mark.parametrize("case", [str, str.lower, str.upper])
@pytest.mark.parametrize("text", ENGLISH, ids=range(len(ENGLISH)))
def test_english_is_never_flagged(text, case):
    assert not is_other_language(case(text), "en")


@pytest.mark.parametrize("repeats", [1, 20])
@pytest.mark.parametrize("text", OTHERS, ids=range(len(OTHERS)))
def test_other_languages_are_flagged(text, repeats):
    assert is_other_language(" ".join([text] * repeats), "en")
