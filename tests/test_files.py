"""A table reads the same however it was saved."""

import csv
import gzip

import anndata
import bed_reader
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import pyscreen as ps
from pyscreen.data.problem import as_problem
from pyscreen.files import text

TEXT = """id,y,a,"b, c",site
s1,1.5,0.25,3,north
s2,2.5,NA,1,south
s3,0.5,-1e-3,4,north
s4,4,7.75,1,east
s5,3,2,5,south
"""
VALUES = [[0.25, 3, 1], [np.nan, 1, 2], [-1e-3, 4, 1], [7.75, 1, 0], [2, 5, 2]]
Y = [1.5, 2.5, 0.5, 4, 3]


def separated(mark):
    return TEXT.replace(",", mark).replace(f'"b{mark} c"', '"b, c"')


VARIANTS = {
    "commas": TEXT,
    "tabs": separated("\t"),
    "spaces": separated(" "),
    "decimal commas": separated(";").replace(".", ","),
    "decimal commas and tabs": separated("\t").replace(".", ","),
    "byte-order mark": "\ufeff" + TEXT,
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "no last newline": TEXT.rstrip(),
    "blank rows": "\n" + TEXT.replace("s3", "\n,,,,\ns3") + "\n\n",
    "titles": "Study 7; final, really\nExported,2024,,,\n\n" + TEXT,
    "nan": TEXT.replace("NA", "NaN"),
    "empty": TEXT.replace("NA", ""),
    "row names": TEXT.replace("id,", '"",', 1),
    "short header": TEXT.replace("id,", "", 1),
    "other identifier": TEXT.replace("id,", "mouse,", 1),
    "numbered samples": TEXT.replace("\ns", "\n10"),
    "trailing separators": TEXT.replace("\n", ",,\n"),
    "blank first column": "," + TEXT.replace("\n", "\n,"),
    "padding": TEXT.replace(",1,", ", 1 ,").replace("y,", " y ,").replace("north", "north "),
    "quoted numbers": TEXT.replace("7.75", '"7.75"'),
    "comments": "# made by a, b, c, d, e\n## v2\n" + TEXT.replace("s3", "# checked\ns3"),
    "marked header": "#" + TEXT,
    "totals": TEXT + "Total,11.5,10,14,\n",
    "line break in a name": TEXT.replace("b, c", "b,\nc"),
}


def write(folder, text, name="data.csv"):
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder / name


def check(table):
    problem = as_problem(table, "y")
    features = problem.features
    assert [features.name(k) for k in problem.candidates] == ["a", "b, c", "site"]
    np.testing.assert_array_equal(features.take(problem.candidates), VALUES)
    assert list(features.classes.values()) == [("east", "north", "south")]
    assert problem.response.values.tolist() == Y


@pytest.mark.parametrize("variant", VARIANTS)
def test_text_variants(variant, tmp_path):
    check(ps.read(write(tmp_path, VARIANTS[variant])))


def test_compression_encoding_and_missing_codes(tmp_path):
    check(ps.read(write(tmp_path, gzip.compress(TEXT.encode()), "data.csv.gz")))
    check(ps.read(write(tmp_path, TEXT.encode("utf-16")), encoding="utf-16"))
    check(ps.read(write(tmp_path, TEXT.replace("NA", "-999.0")), missing="-999"))
    check(ps.read(write(tmp_path, TEXT.replace("NA", "lost")), missing=["lost"]))


def test_workbook_and_parquet(tmp_path):
    frame = pd.read_csv(write(tmp_path, TEXT), index_col="id")
    with pd.ExcelWriter(tmp_path / "data.xlsx") as book:
        pd.DataFrame({"note": ["see the next sheet"]}).to_excel(book, sheet_name="about")
        frame.to_excel(book, sheet_name="data", startrow=2, startcol=1)
    frame.rename_axis(None).to_parquet(tmp_path / "data[1].parquet")
    for name in ("data.xlsx", "data[1].parquet"):
        check(table := ps.read(tmp_path / name))
        assert table.samples == list(frame.index)


@pytest.fixture
def bulk(monkeypatch):
    """Small files are cut into chunks as large ones are. Holds whether Polars took each."""
    taken, add = [], text._in_bulk
    monkeypatch.setattr(text, "_CHUNK_CHARACTERS", 1500)
    monkeypatch.setattr(text, "_BULK_CHARACTERS", 128)

    def watched(*arguments):
        batch = add(*arguments)
        taken.append(batch is not None)
        return batch

    monkeypatch.setattr(text, "_in_bulk", watched)
    return taken


@pytest.mark.parametrize("label", ["{:03}", '{:03}, "x"', '{:03}\n"x"'])
@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}, {"quoting": 2}, {"sep": " "}])
def test_many_chunks_keep_every_digit(style, label, bulk, rng, tmp_path):
    values = rng.normal(size=(200, 6)) * 10.0 ** rng.integers(-30, 30, (200, 6))
    values[rng.random(values.shape) < 0.2] = np.nan
    ids = list(map(label.format, range(200)))
    frame = pd.DataFrame(values, index=ids).add_prefix("g")
    frame.insert(2, "dead", values[:, 0] > 0)
    frame.rename_axis("id").to_csv(tmp_path / "data.csv", na_rep="NA", **style)
    table = ps.read(tmp_path / "data.csv")
    np.testing.assert_array_equal(table.values, frame.to_numpy(float))
    assert table.samples == [label.replace("\n", " ") for label in ids]
    assert any(bulk) == ("\n" not in label)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("s300,1", "line 302 has 2 cells"),
        ("s300,1,2,3,4", "line 302 has 5 cells"),
        ("s300,1,oops,3", "line 302: 'b'.*'oops'"),
        ('"s300,1,2,3', "line 302 .*quote"),
        ("s300,300, 0.5 ,\n\n,,,\n# checked", None),
    ],
)
def test_an_odd_line_deep_in_a_file(line, message, bulk, tmp_path):
    lines = [line if k == 300 else f"s{k},{k},0.5," for k in range(600)]
    file = write(tmp_path, "id,a,b,c\n" + "\n".join(lines))
    if message is None:
        np.testing.assert_array_equal(ps.read(file).values, [[k, 0.5, np.nan] for k in range(600)])
    else:
        with pytest.raises(ValueError, match=message):
            ps.read(file)
    assert any(bulk)


@pytest.mark.parametrize("header", [",y", "y", "Weights\nid,y", "Weights\n,y"])
@pytest.mark.parametrize("first", ["NA", "7"])
def test_the_header_of_two_columns(header, first, tmp_path):
    table = ps.read(write(tmp_path, f"{header}\ns1,{first}\ns2,3\ns3,4\n"))
    assert (table.names, table.samples) == (["y"], ["s1", "s2", "s3"])


def test_a_lone_quote_is_a_letter_and_a_narrow_table_may_have_a_title(tmp_path):
    table = ps.read(write(tmp_path, 'Exported\t2024\ny\t5" disk\tb\n1\t2\t3\n4\t5\t6\n'))
    assert (table.names, table.values.tolist()) == (["y", '5" disk', "b"], [[1, 2, 3], [4, 5, 6]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT.replace("7.75", "oops"), "line 5: 'a' holds numbers, but 'oops'"),
        ("Title\n\n" + TEXT.replace(",4,n", ",four,n"), "line 6: 'b, c'.*'four'"),
        (separated(";").replace(".", ",").replace(";4;n", ";1.234;n"), "line 4.*'1.234'"),
        ("y\ta\n1\t1,234\n2\t5,000\n", "decimals or thousands"),
        ("y,a\n1,12%\n2,14%\n3,7%\n", "'12%'"),
        (TEXT.replace(",1,east", ""), "line 5 has 3 cells, but the header has 5"),
        (TEXT.replace("s4", '"s4'), "quote"),
        (TEXT.replace("east", "öst").encode("cp1252"), "encoding"),
        ("0.5,0.1,0.9\n1,2,3\n4,5,6\n", "add a header"),
        ("y,a,b\n", "no lines of data"),
        ("\n", "empty"),
    ],
)
def test_refusals_name_the_file_and_the_cause(text, message, tmp_path):
    with pytest.raises(ValueError, match=f"data.csv: .*{message}"):
        ps.read(write(tmp_path, text))


@pytest.mark.parametrize("suffix", ["csv.gz", "xlsx", "parquet", "npy", "h5ad", "bed", "cls"])
def test_damaged_files(suffix, tmp_path):
    with pytest.raises((ValueError, OSError), match="data"):
        ps.read(write(tmp_path, gzip.compress(TEXT.encode())[:40], f"data.{suffix}"))


def test_classes_that_look_alike_are_pointed_out_in_either_file(tmp_path):
    file = write(tmp_path, TEXT.replace("5,south", "5,South."))
    other = write(tmp_path, "id,x\ns1,1\ns5,2\n", "other.csv")
    for table in (ps.read(file), ps.read(other, annotations=file)):
        assert "'South.' and 'south' count as different classes." in table.notes


def test_a_very_long_cell_is_read_and_the_limit_of_csv_is_left_alone(tmp_path):
    before = csv.field_size_limit()
    table = ps.read(write(tmp_path, TEXT.replace("s1", "s" * (before + 1))))
    assert (len(table.samples[0]), csv.field_size_limit()) == (before + 1, before)


def test_nominal_and_excluded_columns(tmp_path):
    file = write(tmp_path, TEXT.replace("7.75", "oops"))
    problem = as_problem(ps.read(file, nominal="b, c", exclude="a"), "y")
    assert problem.candidates.tolist() == [2, 3]
    assert problem.features.classes[2] == ("1", "3", "4", "5")
    with pytest.raises(ValueError, match="did you mean 'site'"):
        ps.read(file, exclude=["a", "sites"])


GENES = "gene\tabout\t007\t7\t8\t9\t10\ng1\tfirst\t1\t2\t3\t4\t5\ng2\tsecond\t6\t7\tNA\t9\t0\n"


def test_a_second_file_is_matched_by_identifier(tmp_path):
    labels = write(tmp_path, "id,y,age\n10,5,1\n99,0,2\n9,4,old\n7,2,4\n007,1,5\n")
    table = ps.read(write(tmp_path, GENES, "x.tsv"), features_in_rows=True, annotations=labels)
    problem = as_problem(table, "y")
    assert problem.features.names == ("g1", "g2")
    assert problem.features.take([0, 1]).T.tolist() == [[1, 2, 4, 5], [6, 7, 9, 0]]
    assert (problem.response.values.tolist(), problem.n_dropped) == ([1, 2, 4, 5], 1)
    assert "'8'" in problem.notes[0]
    with pytest.raises(ValueError, match=r"line 4: 'age'.*'old'"):
        as_problem(table, "y", "age")


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("z\n1\n2\n3\n4\n5\n", "by_position"),
        ("id,z\nt1,1\nt2,2\n", "not those of the data"),
        ("id,z\ns1,1\ns2,2\ns1,3\n", "more than one row for 's1'"),
    ],
)
def test_a_second_file_is_never_paired_by_guess(labels, message, tmp_path):
    with pytest.raises(ValueError, match=f"labels.csv: .*{message}"):
        ps.read(write(tmp_path, TEXT), annotations=write(tmp_path, labels, "labels.csv"))


def test_row_numbers_are_no_identifiers(tmp_path):
    pd.DataFrame({"a": Y, "b": Y}).to_csv(tmp_path / "x.csv")
    pd.DataFrame({"y": Y, "z": Y}).to_csv(tmp_path / "y.csv")
    with pytest.raises(ValueError, match="only number their rows"):
        ps.read(tmp_path / "x.csv", annotations=tmp_path / "y.csv")


def test_npy_with_a_response_by_position(tmp_path):
    np.save(tmp_path / "x.npy", np.transpose(VALUES))
    labels = write(tmp_path, "y\n" + "\n".join(map(str, Y)))
    table = ps.read(tmp_path / "x.npy", features_in_rows=True, annotations=labels, by_position=True)
    problem = as_problem(table, "y")
    np.testing.assert_array_equal(problem.features.take([0, 1, 2]), VALUES)
    assert problem.response.values.tolist() == Y


@pytest.mark.parametrize("store", [np.array, sparse.csr_matrix])
def test_h5ad(store, tmp_path):
    obs = pd.DataFrame({"y": Y}, index=list("abcde"))
    anndata.AnnData(store(VALUES), obs).write_h5ad(tmp_path / "x.h5ad")
    problem = as_problem(ps.read(tmp_path / "x.h5ad"), "y")
    np.testing.assert_array_equal(problem.features.take([0, 1, 2]), VALUES)
    assert problem.response.values.tolist() == Y


def test_plink(tmp_path):
    counts = np.array([[0, 1], [2, np.nan], [1, 0], [0, 0], [2, 1], [1, 1]])
    properties = {"sid": ["rs1", "rs2"], "pheno": [1, 2, 0, 2, 1, 1], "sex": [1, 2, 1, 2, 2, 1]}
    bed_reader.to_bed(tmp_path / "x.bed", counts, properties)
    problem = as_problem(ps.read(tmp_path / "x.bed"), "phenotype", "sex")
    np.testing.assert_array_equal(problem.features.take([0, 1]), np.delete(counts, 2, axis=0))
    assert problem.response.values.tolist() == [1, 2, 2, 1, 1]
    assert problem.given.values[:, 0].tolist() == [0, 1, 1, 1, 0]


def test_a_trailing_minus_does_not_turn_numbers_into_classes(tmp_path):
    def screened(responses):
        path = tmp_path / "signs.csv"
        path.write_text("x,y\n" + "".join(f"{k},{y}\n" for k, y in enumerate(responses * 3)))
        return ps.screen(ps.read(path), "y")

    with pytest.raises(ValueError, match=r"'4\.0-'"):
        screened(["4.0-", "3.0-", "2.0-", "1.0", "2.0"])
    assert screened(["18-", "30-", "45-", "65+"]).response.startswith("4 classes")
