"""PLINK's files give the samples and the values that PLINK takes from them."""

import shutil
import subprocess

import bed_reader
import numpy as np
import pytest

import pyscreen as ps
from pyscreen.data.problem import as_problem
from tests.test_files import write

PLINK = shutil.which("plink1.9")
N = 60


def fileset(folder, counts, fid, iid, name="g", **properties):
    properties = {"fid": fid, "iid": iid, "sex": np.ones(len(counts), int), **properties}
    bed_reader.to_bed(folder / f"{name}.bed", counts, properties)
    return folder / f"{name}.bed"


def rows(*columns, order=None, marks=(" ",)):
    lines = [
        marks[k % len(marks)].join(map(str, r)) for k, r in enumerate(zip(*columns, strict=True))
    ]
    return "\n".join(lines if order is None else [lines[k] for k in order]) + "\n"


@pytest.fixture
def counts(rng):
    return rng.binomial(2, 0.3, (N, 5)).astype(float)


FAMILIES = {
    "numbered": (np.arange(N) // 3 + 1, np.arange(N) + 1),
    "members repeat": (np.arange(N) // 3 + 1, np.arange(N) % 3 + 1),
    "one each": (np.arange(N) + 1, np.arange(N) + 1),
    "named by family": ([f"m{k}" for k in range(N)], np.ones(N, int)),
}


def study(kind, counts, rng, folder, header="FID IID hdl case\n"):
    """A fileset, a shuffled file of phenotypes that lacks ten people, and what these are."""
    fid, iid = FAMILIES[kind]
    hdl, case = rng.normal(5, 1, N).round(2), rng.integers(3, size=N)
    cells = np.where(rng.random(N) < 0.3, rng.choice(["-9", "-9.0", "NA"], N), hdl.astype(str))
    order = rng.permutation(N)[10:]
    text = header + rows(fid, iid, cells, case, order=order, marks=(" ", "\t", "  \t"))
    listed = np.isin(np.arange(N), order)
    expected = {
        "hdl": np.where(listed & (cells == hdl.astype(str)), hdl, np.nan),
        "case": np.where(listed & (case > 0), case, np.nan),
    }
    return fileset(folder, counts, fid, iid), write(folder, text, "traits.txt"), expected


def response(table, name):
    problem, y = as_problem(table, name), np.full(N, np.nan)
    y[slice(None) if problem.rows is None else problem.rows] = problem.response.values
    return y


@pytest.mark.parametrize("header", ["FID IID hdl case\n", "#FID\tIID\thdl\tcase\n", ""])
@pytest.mark.parametrize("kind", FAMILIES)
def test_phenotypes_are_joined_by_family_and_member(kind, header, counts, rng, tmp_path):
    bed, traits, expected = study(kind, counts, rng, tmp_path, header)
    table = ps.read(bed, annotations=traits)
    for k, (name, values) in enumerate(expected.items(), 1):
        np.testing.assert_array_equal(response(table, name if header else f"PHENO{k}"), values)
    assert any("-9 is missing" in note for note in table.notes)


@pytest.mark.skipif(PLINK is None, reason="plink1.9 is not installed")
@pytest.mark.parametrize("kind", FAMILIES)
def test_the_samples_are_those_of_plink(kind, counts, rng, tmp_path):
    bed, traits, _ = study(kind, counts, rng, tmp_path)
    table = ps.read(bed, annotations=traits)
    for name in ("hdl", "case"):
        options = f"--bfile g --pheno traits.txt --pheno-name {name} --keep-allele-order --recode A"
        command = [PLINK, *options.split(), "--memory", "128"]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        theirs = np.genfromtxt(tmp_path / "plink.raw", skip_header=1)[:, 5:]
        phenotype = np.where(theirs[:, 0] == -9, np.nan, theirs[:, 0])
        np.testing.assert_array_equal(response(table, name), phenotype)
        raw = ps.read(tmp_path / "plink.raw")
        np.testing.assert_array_equal(response(raw, "PHENOTYPE"), phenotype)
        np.testing.assert_array_equal(raw.values, counts)


def test_the_codes_hold_in_a_nominal_column(counts, rng, tmp_path):
    bed, traits, expected = study("numbered", counts, rng, tmp_path)
    table = ps.read(bed, annotations=traits, nominal=["case", "hdl"])
    np.testing.assert_array_equal(response(table, "case") + 1, expected["case"])
    np.testing.assert_array_equal(table.annotations["hdl"].missing, np.isnan(expected["hdl"]))


def test_zero_is_a_value_in_a_covariate_and_beside_one_alone(counts, tmp_path):
    fid, iid = FAMILIES["numbered"]
    text = "FID IID smokes ill\n" + rows(fid, iid, iid % 3, iid % 2)
    table = ps.read(fileset(tmp_path, counts, fid, iid), annotations=write(tmp_path, text))
    assert as_problem(table, "ill", ["smokes"]).n_dropped == 0


def test_a_plain_table_is_joined_on_whichever_tells_the_samples_apart(counts, tmp_path):
    for kind, k in (("numbered", 1), ("named by family", 0)):
        labels = write(tmp_path, "id,y\n" + rows(FAMILIES[kind][k][::-1], range(N), marks=","))
        table = ps.read(fileset(tmp_path, counts, *FAMILIES[kind]), annotations=labels)
        assert response(table, "y").tolist() == list(range(N))[::-1]
    labels = write(tmp_path, "IID y\n1 5\n2 6\n3 7\n")
    with pytest.raises(ValueError, match="not those of the data"):
        ps.read(fileset(tmp_path, counts, *FAMILIES["members repeat"]), annotations=labels)


def test_the_option_that_an_error_advises_works(counts, tmp_path):
    bed = fileset(tmp_path, counts, *FAMILIES["numbered"])
    traits = write(tmp_path, "FID IID y\n" + rows([0] * N, range(1, N + 1), range(N)))
    with pytest.raises(ValueError, match="annotation_id to IID"):
        ps.read(bed, annotations=traits)
    assert response(ps.read(bed, annotations=traits, annotation_id="IID"), "y")[7] == 7


def test_any_white_space_and_any_spelling_of_missing(counts, tmp_path):
    bed, zeros = fileset(tmp_path, counts, *FAMILIES["numbered"]), [0] * N
    values = ["-9.0", "NA", *map(str, range(2, N))]
    fam = rows(*FAMILIES["numbered"], zeros, zeros, ["NA", 2] * 30, values, marks=("\t", "  "))
    write(tmp_path, fam, "g.fam")
    write(tmp_path, rows([1] * 5, "abcde", [0] * 5, range(5), "AACCT", "GGTTC"), "g.bim")
    table = ps.read(bed)
    np.testing.assert_array_equal(response(table, "phenotype"), [np.nan, np.nan, *range(2, N)])
    assert table.features().descriptions["allele"].tolist() == list("AACCT")
    assert table.features().gaps_are_failures
    write(tmp_path, fam.split("\n", 4)[4], "g.fam")
    with pytest.raises(ValueError, match="does not fit"):
        ps.read(bed)


def test_a_fit_predicts_alike_from_swapped_alleles(counts, rng, tmp_path):
    y, people = 2 * counts[:, 1] + rng.normal(size=N), FAMILIES["numbered"]
    alleles = [["A"] * 5, ["G"] * 5]
    first = ps.read(fileset(tmp_path, counts, *people, allele_1=alleles[0], allele_2=alleles[1]))
    other = fileset(tmp_path, 2 - counts, *people, "h", allele_1=alleles[1], allele_2=alleles[0])
    fit = ps.select(first, y, "isis")
    assert 1 in fit.selected
    np.testing.assert_array_equal(fit.predict(ps.read(other)), fit.predict(first))
