"""The command line, from files to files."""

import csv
import inspect
import io
import json
import subprocess
import sys

import bed_reader
import numpy as np
import pandas as pd
import pytest

import pyscreen as ps
from pyscreen.cli import main, make_parser
from pyscreen.cli.commands import COMMANDS
from pyscreen.files import output
from pyscreen.results.record import Record


def run(*words):
    return main([str(word) for word in words])


@pytest.fixture
def frame(rng):
    frame = pd.DataFrame(rng.normal(size=(80, 30))).add_prefix("g")
    frame = frame.rename(columns={"g3": "=SUM(A1)"})
    return frame.assign(y=frame["=SUM(A1)"] + frame["g5"] / 2 + 0.1 * rng.normal(size=80))


@pytest.fixture
def file(frame, tmp_path):
    frame.to_csv(tmp_path / "data.csv")
    return tmp_path / "data.csv"


@pytest.mark.parametrize("command", sorted(COMMANDS.keys() - {"demo", "predict"}))
def test_every_option_is_offered_and_explained(command):
    parser = make_parser(command)._subparsers._group_actions[0].choices[command]
    explained = {a.dest for a in parser._actions if a.help and not a.help.startswith(" Default")}
    functions = [getattr(ps, command.replace("-", "_")), ps.read]
    if command in ("cross-validate", "stability"):
        functions.append(ps.select)
    for function in functions:
        names = inspect.signature(function).parameters.keys()
        assert names - explained <= {"X", "Y", "y", "classes", "path", "options"}
    assert "--output" in parser.format_help()


def test_the_list_of_commands_does_not_import_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "pyscreen", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "cross-validate" in done.stdout
    assert "argparse" in done.stderr
    assert "numpy" not in done.stderr


def test_screen_prints_and_writes_what_the_function_returns(frame, file, tmp_path, capsys):
    options = ["--method", "xi", "--keep", "4.0", "--seed", "3", "--memory", "1MB"]
    assert run("screen", file, "--target", "y", *options, "-o", tmp_path / "out.csv") == 0
    assert "=SUM(A1)" in capsys.readouterr().out
    expected = ps.screen(frame.drop(columns="y"), frame["y"], "xi", keep=4)
    written = pd.read_csv(tmp_path / "out.csv", dtype={"score": str})
    assert list(map(float, written["score"])) == expected.scores[expected.ranking].tolist()
    assert written["selected"].sum() == 4
    first = written.iloc[0]
    assert (first["feature"], first["version"], first["seed"]) == ("'=SUM(A1)", ps.__version__, 3)
    settings = json.loads(first["settings"])
    assert (settings["method"], settings["keep"], settings["data"]["target"]) == ("xi", 4, "y")


def test_select_writes_a_fit_that_predicts(frame, file, tmp_path):
    assert run("select", file, "-y", "y", "-o", tmp_path / "fit.json") == 0
    fit = Record.from_json((tmp_path / "fit.json").read_text())
    assert set(fit.selected_names) == {"=SUM(A1)", "g5"}
    np.testing.assert_allclose(fit.predict(frame), ps.select(frame, "y").predict(frame))
    assert run("select", file, "-y", "y", "--start", "g1", "g2", "-o", tmp_path / "fit.tsv") == 0
    assert "g5" in pd.read_csv(tmp_path / "fit.tsv", sep="\t")["feature"].tolist()


def test_predict_needs_only_the_models_columns(frame, file, tmp_path, capsys):
    assert run("select", file, "-y", "y", "-o", tmp_path / "fit.json") == 0
    new = frame[["g5", "=SUM(A1)"]].set_axis([f"s{k}" for k in range(80)])
    new.to_csv(tmp_path / "new.csv")
    capsys.readouterr()
    assert run("predict", tmp_path / "fit.json", tmp_path / "new.csv", "--type", "risk") == 0
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert printed["sample"].tolist() == new.index.tolist()
    np.testing.assert_allclose(printed["risk"], -ps.select(frame, "y").predict(frame))
    assert run("predict", tmp_path / "fit.json", file, "-o", tmp_path / "fit.json") == 1
    assert run("predict", file, file) == 1
    assert "a model is what" in capsys.readouterr().err


def test_predict_reads_cells_as_the_fit_did_and_answers_in_classes(rng, tmp_path):
    frame = pd.DataFrame({"dose": rng.normal(size=300), "batch": rng.choice(["01", "1", "2"], 300)})
    score = frame["dose"] + 2 * (frame["batch"] == "01") + rng.normal(0, 0.3, 300)
    frame = frame.assign(y=np.array(["low", "mid", "high"])[np.digitize(score, [0, 1.5])])
    frame.loc[0, "dose"] = np.nan
    frame.to_csv(tmp_path / "data.csv", index=False, na_rep="-999")
    words = ["-y", "y", "--nominal", "batch", "--missing", "-999"]
    fit = saved(tmp_path, "select", tmp_path / "data.csv", *words)
    assert fit.selected_names == ["dose", "batch"]
    for rows in (frame[:20], frame[1:2]):
        rows[["batch", "dose"]].to_csv(tmp_path / "new.csv", index=False, na_rep="-999")
        assert (
            run("predict", tmp_path / "out.json", tmp_path / "new.csv", "-o", tmp_path / "p.csv")
            == 0
        )
        written = pd.read_csv(tmp_path / "p.csv")
        chances = written[[f"probability_{label}" for label in fit.classes]]
        np.testing.assert_allclose(chances, fit.predict(rows, type="probability"))
        assert written["class"].tolist() == fit.predict(rows, type="class").tolist()


def test_predict_gives_survival_at_each_time(frame, tmp_path):
    frame = frame.assign(y=np.exp(frame["y"]), dead=np.arange(80) % 4 > 0)
    frame.to_csv(tmp_path / "data.csv")
    fit = saved(tmp_path, "select", tmp_path / "data.csv", "--time", "y", "--event", "dead")
    words = ["--type", "survival", "--times", "1", "2.5", "-o", tmp_path / "p.tsv"]
    assert run("predict", tmp_path / "out.json", tmp_path / "data.csv", *words) == 0
    written = pd.read_csv(tmp_path / "p.tsv", sep="\t")[["survival_1", "survival_2.5"]]
    np.testing.assert_allclose(written, fit.predict(frame, type="survival", times=[1, 2.5]))


def test_resampling_takes_groups_and_the_options_of_select(frame, tmp_path):
    frame = frame.assign(cage=np.arange(80) // 2)
    frame.to_csv(tmp_path / "data.csv", index=False)
    words = [tmp_path / "data.csv", "-y", "y", "--groups", "cage", "--max-features", "1"]
    folds = saved(tmp_path, "cross-validate", *words, "--folds", "3")
    expected = ps.cross_validate(frame, "y", groups="cage", max_features=1, folds=3)
    assert folds.concordance == pytest.approx(expected.concordance)
    assert saved(tmp_path, "stability", *words, "--subsamples", "3").sizes.tolist() == [1, 1, 1]


def test_each_annotations_file_is_joined_and_protected(frame, tmp_path):
    frame = frame.set_axis([f"s{k}" for k in range(80)])
    frame.drop(columns=["y", "g5"]).to_csv(tmp_path / "data.csv")
    frame["y"][::-1].to_csv(tmp_path / "y.csv")
    frame["g5"].to_csv(tmp_path / "g5.csv")
    words = ["screen", tmp_path / "data.csv", "-y", "y", "--given", "g5"]
    words += ["--annotations", tmp_path / "y.csv", "--annotations", tmp_path / "g5.csv"]
    expected = ps.screen(frame, "y", given=["g5"])
    assert saved(tmp_path, *words).selected_names == expected.selected_names
    assert run(*words, "-o", tmp_path / "y.csv") == 1


@pytest.mark.parametrize("command", ["screen", "select"])
def test_plot(command, file, tmp_path):
    assert run(command, file, "-y", "y", "--plot", tmp_path / "plot.png") == 0
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-y", "G15"], "did you mean 'g15'"),
        (["-y", "y", "--keep", "20.5"], "--keep must be a whole number"),
        (["-y", "y", "--method", "best"], "'xi'"),
        (["-y", "y", "-o", "data.csv"], "would overwrite"),
        (["-y", "y", "-o", "link.csv"], "would overwrite"),
        (["-y", "y", "-o", "nowhere/out.csv"], "folder that exists"),
        (["-y", "y", "-o", "out.xlsx"], "'.json'"),
        (["-y", "y", "--annotations", "absent.csv"], "absent.csv: No such file"),
    ],
)
def test_errors_are_one_line(words, message, file, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "link.csv").symlink_to(file)
    before = file.read_bytes()
    assert run("screen", file, *words) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert file.read_bytes() == before


def test_an_interrupted_write_leaves_the_old_file(file, tmp_path, monkeypatch):
    def interrupted(stream, dialect):
        stream.write("half a line")
        raise KeyboardInterrupt

    monkeypatch.setattr(csv, "writer", interrupted)
    (tmp_path / "out.csv").write_text("old")
    assert run("screen", file, "-y", "y", "-o", tmp_path / "out.csv") == 130
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.csv", "out.csv"]
    assert (tmp_path / "out.csv").read_text() == "old"


def test_demo(capsys):
    assert run("demo") == 0
    printed = capsys.readouterr().out
    assert "BanditCR-SIS" in printed
    assert "found 4 of the 4 true features" in printed
    assert "kept 100 true" in printed


def saved(tmp_path, *words):
    assert run(*words, "-o", tmp_path / "out.json") == 0
    return Record.from_json((tmp_path / "out.json").read_text())


def test_spellman(shared, tmp_path):
    file = shared / "data" / "Spellman.csv.gz"
    result = saved(tmp_path, "screen", file, "--target", "time", "--method", "pearson")
    frame = pd.read_csv(file, sep=";")
    np.testing.assert_allclose(result.scores[1:], frame.corrwith(frame["time"]).abs()[1:])


def test_golub_with_labels_in_a_second_file(shared, tmp_path):
    gct, cls = shared / "data" / "all_aml_test.gct.gz", shared / "data" / "all_aml_test.cls"
    genes = pd.read_csv(gct, sep="\t", skiprows=2, index_col=0).drop(columns="Description").T
    labels = pd.Series(["ALL"] * 21 + ["AML"] * 14, genes.index, name="class")
    expected = ps.screen(genes, labels)
    labels[::-1].to_csv(tmp_path / "labels.csv")
    for second in (cls, tmp_path / "labels.csv"):
        result = saved(tmp_path, "screen", gct, "--annotations", second, "--target", "class")
        assert result.selected_names == expected.selected_names
        np.testing.assert_allclose(result.scores, expected.scores)


def test_mice_as_plink_given_sex(real_data, tmp_path):
    mice = real_data("mice")
    X, y, ids = mice["X"], mice["y_hdl"], [f"m{k}" for k in range(len(mice["X"]))]
    properties = {"iid": ids, "sid": mice["feature_names"], "sex": 1 + (mice["sex"] == "F")}
    bed_reader.to_bed(tmp_path / "mice.bed", X, properties)
    phenotypes = pd.DataFrame({"FID": 0, "IID": ids, "hdl": y})[::-1]
    phenotypes.to_csv(tmp_path / "hdl.txt", sep=" ", index=False, na_rep="NA")
    words = ["--annotations", tmp_path / "hdl.txt", "--target", "hdl", "--given", "sex"]
    result = saved(tmp_path, "screen", tmp_path / "mice.bed", *words)
    np.testing.assert_allclose(result.scores, ps.screen(X, y, given=mice["sex"]).scores, atol=1e-6)
    assert mice["chrom"][result.selected[0]] == "1"


def test_dlbcl_with_time_and_event(real_data, tmp_path):
    data = real_data("dlbcl")
    X = data["X"].round(4)
    with (tmp_path / "dlbcl.csv").open("w") as file:
        print("time", "event", *data["feature_names"], sep=",", file=file)
        for row in np.column_stack([data["time"], data["event"], X]).tolist():
            print(str(row)[1:-1].replace(" ", ""), file=file)
    result = saved(tmp_path, "screen", tmp_path / "dlbcl.csv", "--time", "time", "--event", "event")
    expected = ps.screen(X, ps.Survival(data["time"], data["event"]))
    assert "138 events" in result.response
    np.testing.assert_allclose(result.scores[2:], expected.scores)


def test_associate_matches_a_file_of_responses_by_sample(frame, tmp_path):
    frame = frame.set_axis([f"s{k}" for k in range(80)])
    X, Y = frame.iloc[:, :20], frame.iloc[:, 20:]
    X.to_csv(tmp_path / "x.csv")
    Y[::-1].T.to_csv(tmp_path / "y.tsv", sep="\t")
    words = ["associate", tmp_path / "x.csv", tmp_path / "y.tsv", "--responses-in-rows"]
    found = saved(tmp_path, *words, "--keep", "4", "--best", tmp_path / "best.csv")
    expected = ps.associate(X, Y, keep=4)
    assert found.table()["response"] == expected.table()["response"]
    np.testing.assert_allclose(found.pvalues, expected.pvalues)
    assert pd.read_csv(tmp_path / "best.csv").iloc[0, :2].tolist() == ["y", "'=SUM(A1)"]
    for option in ("--best", "-o"):
        assert run(*words, option, tmp_path / "y.tsv") == 1


def test_associate_takes_columns_or_makes_a_network(file, tmp_path):
    assert saved(tmp_path, "associate", file, "-y", "y", "g1").n_pairs == 2 * 29
    assert saved(tmp_path, "associate", file, "--method", "pearson").n_pairs == 31 * 30 / 2


def test_markers_keep_the_labels_as_written(frame, tmp_path):
    frame.assign(y=np.where(frame["y"] > 0, "1.10", "1.1")).to_csv(tmp_path / "x.csv")
    words = ["markers", tmp_path / "x.csv", "--classes", "y", "--reference", "1.1"]
    assert saved(tmp_path, *words, "--plot", tmp_path / "dots.png").top(1) == {"1.10": ["=SUM(A1)"]}


def test_the_designs_of_the_rows(frame, rng, tmp_path):
    frame = frame.assign(cage=[f"c{k // 4}" for k in range(80)])
    frame.to_csv(tmp_path / "data.csv", index=False)
    kinship = np.cov(rng.normal(size=(80, 200)))
    np.savetxt(tmp_path / "kinship.txt", kinship)
    cases = [
        (["--groups", "cage", "--serial"], {"groups": "cage", "serial": True}),
        (["--given", "cage", "--kinship"], {"given": ["cage"], "kinship": True}),
        (
            ["--given", "cage", "--kinship", tmp_path / "kinship.txt"],
            {"given": ["cage"], "kinship": kinship},
        ),
    ]
    for words, options in cases:
        result = saved(tmp_path, "screen", tmp_path / "data.csv", "-y", "y", *words)
        np.testing.assert_allclose(result.pvalues, ps.screen(frame, "y", **options).pvalues)
    assert run("screen", tmp_path / "data.csv", "-y", "y", *words, "-o", words[-1]) == 1


def test_moderated_and_missingness(frame, file, tmp_path):
    for option, value in (("method", "moderated"), ("missingness", "ignore")):
        result = saved(tmp_path, "screen", file, "-y", "y", f"--{option}", value)
        np.testing.assert_allclose(result.pvalues, ps.screen(frame, "y", **{option: value}).pvalues)


def test_interactions(rng, tmp_path, capsys):
    frame = pd.DataFrame(rng.normal(size=(200, 12))).add_prefix("g")
    frame.assign(y=frame["g2"] * frame["g7"] + rng.normal(size=200)).to_csv(tmp_path / "x.csv")
    words = ["interactions", tmp_path / "x.csv", "-y", "y", "--fdr", "0.001"]
    assert run(*words, "-o", tmp_path / "pairs.csv", "--plot", tmp_path / "pairs.png") == 0
    assert pd.read_csv(tmp_path / "pairs.csv")[["first", "second"]].values.tolist() == [
        ["g2", "g7"]
    ]
    assert saved(tmp_path, *words).pair_names == [("g2", "g7")]


@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
def test_a_long_table_reads_back_as_a_short_one_does(tmp_path, monkeypatch, rng, suffix):
    table = {
        "name": ["a", "=b", 'c,"d"', "", "e\nf", "g\th", "é", None] * 3,
        "count": np.arange(24, dtype=np.int32),
        "value": np.r_[
            rng.normal(size=20) * np.logspace(-300, 300, 20), np.nan, np.inf, -np.inf, 0
        ],
        "single": rng.random(24, np.float32),
        "kept": np.arange(24) % 3 == 0,
    }

    def written(bulk_rows):
        monkeypatch.setattr(output, "_BULK_ROWS", bulk_rows)
        output.write_table(file := tmp_path / f"out{suffix}", table, {"seed": 3})
        with file.open(encoding="utf-8", newline="") as stream:
            header, *rows = csv.reader(stream, delimiter="," if suffix == ".csv" else "\t")
        return header, [[*row[:2], *(repr(float(x)) for x in row[2:4]), *row[4:]] for row in rows]

    assert written(5) == written(100)
