"""Each format is read as its own definition means it."""

import datetime as dt
import gzip

import anndata
import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import io, sparse

import pyscreen as ps
from pyscreen.data.problem import as_problem
from tests.test_files import write

SAMPLES = ["c0", "c1", "c2", "t0", "t1", "t2"]
COUNTS = np.array([[48, 52, 41, 58, 61, 57], [50, 47, 53, 49, 55, 45], [9, 0, 3, 1, 7, 2]])
GENES = ("G0", "G1", "G2")
GROUPS = ["control"] * 3 + ["treated"] * 3


def lines(*rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def gene_lines(*about):
    return lines(*([gene, *about, *row] for gene, row in zip(GENES, COUNTS, strict=True)))


@pytest.fixture
def groups(tmp_path):
    rows = [*zip(SAMPLES, GROUPS, strict=True)][::-1]
    return write(tmp_path, lines(["sample", "group"], *rows), "samples.tsv")


def check(table, y="group", names=GENES):
    problem = as_problem(table, y)
    assert problem.features.names == names
    np.testing.assert_array_equal(problem.features.take(problem.candidates), COUNTS.T)
    assert problem.response.values.tolist() == [0, 0, 0, 1, 1, 1]
    return {name: values.tolist() for name, values in problem.features.descriptions.items()}


def read_genes(folder, text, annotations, **options):
    file = write(folder, text, "genes.txt")
    return ps.read(file, features_in_rows=True, annotations=annotations, **options)


def test_the_samples_are_the_columns_that_the_annotations_name(groups, tmp_path):
    header = lines(["Geneid", "Chr", "Start", "Peptides", *SAMPLES])
    text = '# Program:featureCounts; Command:"featureCounts" "-a"\n' + header
    table = read_genes(tmp_path, text + gene_lines("I;I", 100, 7), groups)
    assert check(table) == {"Chr": ["I;I"] * 3, "Start": [100] * 3, "Peptides": [7] * 3}
    assert ps.screen(table, "group").table()["Chr"][0] == "I;I"


@pytest.mark.parametrize("annotated", [True, False])
def test_the_names_may_come_last(annotated, groups, tmp_path):
    text = lines([*SAMPLES, "gene"], *([*row, g] for row, g in zip(COUNTS, GENES, strict=True)))
    table = read_genes(tmp_path, text, groups if annotated else None)
    assert check(table, "group" if annotated else GROUPS) == {}


def test_summary_rows_are_no_features_but_may_be_covariates(groups, tmp_path):
    extra = lines(["__no_feature", *range(6)], ["Total", *COUNTS.sum(axis=0)])
    table = read_genes(tmp_path, lines(["gene", *SAMPLES]) + gene_lines() + extra, groups)
    check(table)
    assert "'__no_feature', 'Total'" in table.notes[0]
    assert as_problem(table, "group", ["Total"]).given.values[0, 0] == 107


def test_a_line_of_words_among_features_is_pointed_out(groups, tmp_path):
    text = lines(["gene", *SAMPLES], ["unit", *["TPM"] * 6]) + gene_lines()
    assert "hold words: 'unit'" in read_genes(tmp_path, text, groups).notes[0]


def test_without_annotations_only_plain_names_set_numbers_aside(tmp_path):
    samples = ["Patient", "WT_protein", "Taxol", *SAMPLES[3:]]
    text = lines(["gene", "Length", "tax_id", *samples]) + gene_lines(300, 9606)
    assert list(check(read_genes(tmp_path, text, None), GROUPS)) == ["Length", "tax_id"]


@pytest.mark.parametrize("mark", " ,")
def test_the_header_that_numpy_writes(mark, tmp_path):
    np.savetxt(tmp_path / "x.txt", COUNTS.T, delimiter=mark, header=mark.join(GENES))
    check(ps.read(tmp_path / "x.txt"), GROUPS)


def test_a_first_line_of_data_is_never_taken_for_names(groups, tmp_path):
    with pytest.raises(ValueError, match="add a header"):
        read_genes(tmp_path, gene_lines(), groups, by_position=True)
    check(read_genes(tmp_path, gene_lines(), groups, by_position=True, header=False), GROUPS)
    numbered = lines(["gene", 48, 52, 41, 58, 61, 57]) + gene_lines()
    check(read_genes(tmp_path, numbered, None), GROUPS)
    with pytest.raises(ValueError, match="add a header"):
        ps.read(write(tmp_path, "m0 m0 4.19\nm1 m1 5.61\nm2 m2 7.08\n"))


def test_several_files_of_annotations_are_all_joined(groups, tmp_path):
    rows = ([name, k, GROUPS[k], k] for k, name in enumerate(SAMPLES))
    days = write(
        tmp_path,
        lines(["#SampleID", "day", "group", "age"], ["#q2:types", *"nnn"], ["#checked"], *rows),
    )
    ages = write(tmp_path, lines(["id", "age"], ["c0", 70]), "ages.tsv")
    table = read_genes(tmp_path, lines(["gene", *SAMPLES]) + gene_lines(), [groups, days, ages])
    check(table)
    assert as_problem(table, "day").response.values.tolist() == list(range(6))
    with pytest.raises(ValueError, match="differ in 'age'"):
        as_problem(table, "age")


@pytest.mark.parametrize(
    ("description", "expected"), [(5, 5), ("", ""), ("NA", ""), ("a b", "a b")]
)
def test_gct_has_one_description_whatever_it_holds(description, expected, tmp_path):
    text = lines(["#1.2"], [3, 6], ["Name", "Description", *SAMPLES]) + gene_lines(description)
    assert check(ps.read(write(tmp_path, text, "x.gct")), GROUPS) == {"Description": [expected] * 3}
    with pytest.raises(ValueError, match="announces 4 features, but holds 3"):
        ps.read(write(tmp_path, text.replace("3\t6", "4\t6", 1), "x.gct"))


def test_gct_with_fields_for_features_and_samples(tmp_path):
    fields = [["group", "na", "na", *GROUPS], ["dose", "na", "na", 1, 2, -666, 4, 5, 6]]
    text = lines(["#1.3"], [3, 6, 2, 2], ["id", "entrez", "symbol", *SAMPLES], *fields)
    table = ps.read(write(tmp_path, text + gene_lines(7, "X"), "x.gct"))
    assert check(table) == {"entrez": [7] * 3, "symbol": ["X"] * 3}
    assert as_problem(table, "dose").response.values.tolist() == [1, 2, 4, 5, 6]


def test_numeric_cls(tmp_path):
    labels = write(tmp_path, "#numeric\n#a dose\n0 0 0 1 1 1\n#time\n1 2 3 4 5 6.5\n", "y.cls")
    table = read_genes(tmp_path, lines(["gene", *SAMPLES]) + gene_lines(), labels)
    check(table, "a dose")
    assert as_problem(table, "time").response.values[-1] == 6.5


ACCESSIONS = [f"GSM{k}" for k in range(6)]
GEO = {
    "series matrix": lines(
        ["!Series_title", '"Made, up"'],
        [],
        ["!Sample_characteristics_ch1", *(f'"group: {group}"' for group in GROUPS)],
        ["!series_matrix_table_begin"],
        ['"ID_REF"', *ACCESSIONS],
    )
    + gene_lines()
    + "!series_matrix_table_end\n",
    "data set": "^DATASET = GDS1\n"
    + "".join(
        f"^SUBSET = GDS1_{k}\n!subset_description = {GROUPS[k]}\n"
        f"!subset_sample_id = {','.join(ACCESSIONS[k : k + 3])}\n!subset_type = group\n"
        for k in (0, 3)
    )
    + "#ID_REF = Probe\n!dataset_table_begin\n"
    + lines(["ID_REF", "IDENTIFIER", *ACCESSIONS])
    + gene_lines("X")
    + "!dataset_table_end\n",
    "family": "^SERIES = GSE1\n^PLATFORM = GPL1\n!platform_table_begin\nID\n!platform_table_end\n"
    + "".join(
        f"^SAMPLE = {name}\n!Sample_characteristics_ch1 = group: {group}\n!sample_table_begin\n"
        + lines(["ID_REF", "VALUE"], *zip(GENES, column, strict=True), ["!sample_table_end"])
        for name, group, column in zip(ACCESSIONS, GROUPS, COUNTS.T, strict=True)
    ),
}


@pytest.mark.parametrize("kind", GEO)
def test_geo(kind, tmp_path):
    table = ps.read(write(tmp_path, gzip.compress(GEO[kind].encode()), "geo.txt.gz"))
    check(table)
    assert table.samples == ACCESSIONS


def test_a_point_may_group_thousands(tmp_path):
    for mark in ";\t":
        file = write(tmp_path, "id;reads\ns0;504\ns1;1.335\ns2;12.040\n".replace(";", mark))
        with pytest.raises(ValueError, match=r"'1\.335' may mark decimals or thousands"):
            ps.read(file)
        assert ps.read(file, decimal=",").values.tolist() == [[504], [1335], [12040]]
        assert ps.read(file, decimal=".").values.tolist() == [[504], [1.335], [12.04]]
    assert ps.read(write(tmp_path, "a\tb\n7.125\t8.250\n9.000\t1.335\n")).values[1, 1] == 1.335
    late = "id;reads\n" + "".join(f"s{k};{k}\n" for k in range(100)) + "last;1.335\n"
    with pytest.raises(ValueError, match="decimals or thousands"):
        ps.read(write(tmp_path, late))


def test_dates(tmp_path):
    rows = [["id", "visit", "at", "took", "y"]] + [
        [f"s{k}", dt.date(1970, 1, k + 1), dt.datetime(1970, 1, 1, 6 * k), dt.time(3 * k), k]
        for k in range(4)
    ]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "x.xlsx")
    for file in (tmp_path / "x.xlsx", write(tmp_path, lines(*rows))):
        table = ps.read(file)
        assert table.values.tolist() == [[k, k / 4, k / 8, k] for k in range(4)]
        assert table.times == {0: "date", 1: "date", 2: "duration"}


@pytest.mark.parametrize("form", ["1{}.08.2024", "8/1{}/24", "1{} Aug 2024", "2024/08/1{}"])
def test_other_dates_are_named_and_not_scored(form, tmp_path):
    rows = ([f"s{k}", form.format(k % 3), k] for k in range(5))
    table = ps.read(write(tmp_path, lines(["id", "visit", "y"], *rows)))
    assert table.names == ["y"]
    assert "Not scored" in table.notes[0] and "'visit'" in table.notes[0]


def test_nominal_labels_stay_text(tmp_path):
    labels = ["1.1", "1.10", "01", "1"]
    down = write(tmp_path, lines(["y", "batch"], *enumerate(labels)))
    across = write(
        tmp_path, lines(["gene", *"abcd"], ["y", *range(4)], ["batch", *labels]), "t.tsv"
    )
    for file in (down, across):
        table = ps.read(file, nominal="batch", features_in_rows=file is across)
        assert table.features().column(1).text().tolist() == labels


@pytest.mark.parametrize("store", [np.array, sparse.csc_matrix])
def test_mat(store, tmp_path):
    content = {"X": store(COUNTS.T * 1.0), "Y": np.c_[[0, 0, 0, 1, 1, 1]]}
    io.savemat(tmp_path / "x.mat", content | {"genes": np.array(GENES, dtype=object)})
    check(ps.read(tmp_path / "x.mat"), "Y")


def test_arff_and_libsvm(tmp_path):
    head = "@relation r\n" + "".join(f"@attribute {gene} numeric\n" for gene in GENES)
    rows = [",".join(map(str, [*x, g])) for x, g in zip(COUNTS.T, GROUPS, strict=True)]
    text = head + "@attribute group {control,treated}\n@data\n" + "\n".join([*rows, "1,?,1,?"])
    check(ps.read(write(tmp_path, text, "x.arff")), names=(*GENES, "group"))
    rows = [
        [k // 3, *(f"{j}:{x}" for j, x in enumerate(r, 1) if x)] for k, r in enumerate(COUNTS.T)
    ]
    check(ps.read(write(tmp_path, lines(*rows), "x.svm")), "label", ("1", "2", "3"))


def test_matrix_market_alone_and_in_a_10x_folder(groups, tmp_path):
    io.mmwrite(tmp_path / "x.mtx", sparse.coo_array(COUNTS))
    check(ps.read(tmp_path / "x.mtx", features_in_rows=True), GROUPS, None)
    (folder := tmp_path / "filtered").mkdir()
    for name, text in {
        "matrix.mtx": (tmp_path / "x.mtx").read_text(),
        "features.tsv": lines(*([gene, gene.lower(), "Gene Expression"] for gene in GENES)),
        "barcodes.tsv": "\n".join(SAMPLES),
    }.items():
        write(folder, gzip.compress(text.encode()), f"{name}.gz")
    assert check(ps.read(folder, annotations=groups))["symbol"] == ["g0", "g1", "g2"]


def test_parquet_in_parts_turned_or_with_a_list(groups, tmp_path):
    frame = pd.DataFrame(COUNTS.T, SAMPLES, list(GENES))
    (tmp_path / "parts").mkdir()
    frame[:2].to_parquet(tmp_path / "parts" / "part.2.parquet")
    frame[2:].to_parquet(tmp_path / "parts" / "part.10.parquet")
    check(ps.read(tmp_path / "parts", annotations=groups))
    frame.T.assign(mass=0.5).to_parquet(tmp_path / "t.parquet")
    table = ps.read(tmp_path / "t.parquet", features_in_rows=True, annotations=groups)
    assert check(table) == {"mass": [0.5] * 3}
    frame.assign(tags=[[1, 2]] * 6).to_feather(tmp_path / "x.feather")
    with pytest.raises(ValueError, match=r"'tags'.*exclude"):
        ps.read(tmp_path / "x.feather")
    check(ps.read(tmp_path / "x.feather", exclude="tags"), GROUPS, (*GENES, "tags"))


def test_layers(tmp_path):
    obs, var = pd.DataFrame({"group": GROUPS}, SAMPLES), pd.DataFrame({"mass": [1, 2, 3]}, GENES)
    data = anndata.AnnData(np.zeros((6, 3)), obs, var, layers={"counts": COUNTS.T})
    data.raw = anndata.AnnData(sparse.csr_matrix(COUNTS.T), obs, var)
    data.write_h5ad(tmp_path / "x.h5ad")
    for source in (data, tmp_path / "x.h5ad"):
        for layer in ("counts", "raw"):
            assert check(ps.read(source, layer=layer)) == {"mass": [1, 2, 3]}
        with pytest.raises(ValueError, match="'counts', 'raw'"):
            ps.read(source, layer="logs")
    whole = (tmp_path / "x.h5ad").read_bytes()
    with pytest.raises(ValueError, match=r"not a readable \.h5ad"):
        ps.read(write(tmp_path, whole.replace(b"TREE", b"\0\0\0\0"), "broken.h5ad"))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("x.RData", "R data.*pyscreenr"),
        ("x.rds", "R data"),
        ("x.zip", "unpack"),
        ("x.vcf.gz", "VCF.*--make-bed"),
        *((f"x.{suffix}", "not a readable") for suffix in ("mat", "arff", "svm", "mtx", "feather")),
    ],
)
def test_what_cannot_be_read_is_named(name, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        ps.read(write(tmp_path, b"\x1f\x8b\xff\xfe garbage", name))
