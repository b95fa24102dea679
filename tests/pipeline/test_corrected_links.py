from tests.builds import Output


def test_the_summary_says_what_each_new_correction_changed(graph, tiny_model, tmp_path):
    sheet, rows = tmp_path / "corrections.csv", ["action,name,other_name,predicate", "must_link,Oslo,Lima"]
    sheet.write_text("\n".join(rows))
    graph.build("--corrections", sheet)
    assert "must_link,Oslo,Lima: 2 entities became 1 entity (4 clusters)" in graph.summary

    rows += ["cannot_link,Rook,Ben Rook", "cannot_link,Acme,Globex", "wrong_fact,Ada Quill,Acme,works_for"]
    sheet.write_text("\n".join(rows))
    assert graph.build("--corrections", sheet)["extraction"]["extracted"] == 0
    assert "must_link" not in graph.summary
    assert "cannot_link,Rook,Ben Rook: 1 entity became 2 entities" in graph.summary
    assert "cannot_link,Acme,Globex: no change, still 2 entities" in graph.summary
    assert "works_for: 2 claims withheld" in graph.summary
    assert {"Rook", "Ben Rook"} <= graph.ids().keys()

    fresh = Output(tmp_path / "fresh")
    fresh.build("--input", graph.corpus, "--model", tiny_model, "--corrections", sheet)
    assert graph.content(ids=False) == fresh.content(ids=False)
