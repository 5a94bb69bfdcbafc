"""Subjects and copies stay in one fold, test rows are new, and natural repeats are left be."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logitflow import InputError
from logitflow.data.dataset import load_dataset
from logitflow.data.spec import DataSpec
from logitflow.data.splits import split
from modelling import Study, draw


@pytest.fixture
def load(tmp_path):
    def load(frame, test=None, **keys):
        frame.to_csv(tmp_path / "train.csv", index=False)
        if test is not None:
            test.to_csv(tmp_path / "test.csv", index=False)
            keys["test_file"] = str(tmp_path / "test.csv")
        return load_dataset(DataSpec(str(tmp_path / "train.csv"), label="y", **keys))

    return load


def noise(rows, columns=30, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, columns)).round(3)).add_prefix("m")
    return frame.assign(y=rng.integers(0, 2, rows))


def visits(subjects=60, each=5, seed=0):
    """Noise in which a subject's rows resemble each other, shuffled; and each row's subject."""
    rng = np.random.default_rng(seed)
    who = rng.permutation(np.repeat(np.arange(subjects), each))
    frame = noise(subjects, seed=seed).iloc[who].reset_index(drop=True)
    frame.iloc[:, :-1] += rng.normal(0, 0.05, (len(who), 30)).round(3)
    return frame, who


def census(rows, seed=0):
    """A few coarse columns, some depending on others: rows repeat by nature."""
    rng = np.random.default_rng(seed)
    age = rng.integers(21, 36, rows)
    frame = pd.DataFrame(
        {
            "age": age,
            "age_squared": age**2,
            "sex": rng.choice(["f", "m"], rows),
            "origin": rng.choice(list("abcd"), rows, p=[0.8, 0.1, 0.07, 0.03]),
            "weeks": rng.integers(0, 53, rows) * (rng.random(rows) < 0.5),
        }
    )
    return frame.assign(y=draw(rng, (age - 28) / 5))


def same_partition(first, second):
    pairs = len(set(zip(first, second, strict=True)))
    return pairs == len(set(first)) == len(set(second))


def names(dataset):
    return [feature.name for feature in dataset.description.features]


@pytest.mark.parametrize(
    ("name", "spell"),
    [
        ("patient_id", "P{:03}".format),
        ("PatientID", lambda n: 7000 + 13 * n),
        ("Subject", lambda n: n + 1),
        ("患者编号", lambda n: n + 1),
        ("who", lambda n: f"{'abcdefgh'[n % 8]}{'stuvwxyz'[n // 8]}"),
        ("tag", lambda n: n + 101),
        ("tag", lambda n: 48_210_003 + 7919 * n),
        ("family", lambda n: "17A" if n == 3 else n),
        ("from", "u{}@example.org".format),
    ],
)
def test_a_subject_is_the_group_and_no_feature(load, name, spell):
    frame, who = visits()
    dataset = load(frame.assign(**{name: [spell(n) for n in who]}))
    assert same_partition(dataset.train.group, who)
    assert name not in names(dataset)
    assert {each.name: each.role for each in dataset.description.columns}[name] == "group"
    assert any(f"`{name}`" in note for note in dataset.description.notes)


@pytest.mark.parametrize(
    "keys", [{"id": "patient"}, {"exclude": ["patient"]}, {"features": ["m0", "m1"]}]
)
def test_a_subject_that_is_not_fitted_is_still_the_group(load, keys):
    frame, who = visits()
    assert same_partition(load(frame.assign(patient=who), **keys).train.group, who)


@pytest.mark.parametrize("spell", [int, "h{}".format])
def test_subjects_with_an_unusual_name_and_labels_that_vary(load, spell):
    frame, who = visits(subjects=25, each=40)
    frame = frame.assign(horse=[spell(n) for n in who], y=noise(1000).y)
    assert same_partition(load(frame).train.group, who)


def test_a_size_that_the_other_columns_follow_is_no_subject(load):
    frame, size = noise(1000, 8), np.arange(1000) % 40
    frame.iloc[:, :-1] += size[:, None]
    assert load(frame.assign(size=size)).train.group is None


def test_the_user_has_the_last_word(load):
    frame, who = visits()
    frame["patient"] = [f"P{n}" for n in who]
    assert "patient" in names(load(frame, categorical=["patient"]))
    assert load(frame, group="false").train.group is None
    with pytest.raises(InputError, match=r"`patient` is an identifier that repeats.*`group`"):
        load(frame, features=["m0", "patient"])


def test_noise_scores_like_noise(tmp_path):
    frame, who = visits(subjects=120)
    leaky = Study(tmp_path, frame).validation(0.01).metrics.auc
    grouped = Study(tmp_path, frame.assign(patient_id=who)).validation(0.01).metrics.auc
    pasted = Study(tmp_path, pd.concat([noise(120)] * 5)).validation(0.01).metrics.auc
    assert leaky > 0.7
    assert (grouped, pasted) == pytest.approx((0.5, 0.5), abs=0.13)


def test_addresses_that_repeat_are_in_no_description(load):
    rng = np.random.default_rng(0)
    frame = noise(300, 1).assign(to=[f"u{n}@example.org" for n in rng.integers(0, 120, 300)])
    dataset = load(frame)
    assert same_partition(dataset.train.group, frame.to)
    assert "@" not in repr(dataset.description)


def test_people_in_households_stay_with_their_household(load):
    frame, who = visits()
    dataset = load(frame.assign(person_id=who, household_id=who // 3))
    assert same_partition(dataset.train.group, who // 3)
    assert dataset.roles.group == "household_id"


def test_groups_that_cut_across_each_other_are_not_chained(load):
    frame = noise(400, 2).assign(user_id=np.arange(400) % 40, device_id=np.arange(400) // 10)
    dataset = load(frame, group="user_id")
    assert same_partition(dataset.train.group, frame.user_id)
    assert any("`device_id` may be in different folds" in n for n in dataset.description.notes)


def test_rows_without_a_subject_stand_alone(load):
    frame, who = visits()
    frame["patient_id"] = np.where(who < 4, "", who.astype(str))
    assert (
        load(frame).description.groups == load(frame, group="patient_id").description.groups == 76
    )
    with pytest.raises(InputError, match="Give every row a group"):
        load(
            frame.assign(patient_id=frame.patient_id.mask(pd.Series(who).duplicated())),
            group="patient_id",
        )


@pytest.mark.parametrize(
    ("name", "levels", "spell"),
    [
        ("StoreID", 5, int),
        ("postcode", 900, lambda n: 10_000 + 37 * n),
        ("product_id", 4000, "P{:05}".format),
        ("c", 4000, "v{}".format),
    ],
)
def test_a_category_is_neither_group_nor_identifier(load, name, levels, spell):
    rng = np.random.default_rng(0)
    level = rng.integers(0, levels, 30_000)
    frame = pd.DataFrame({"x": rng.normal(size=len(level)), name: [spell(n) for n in level]})
    dataset = load(frame.assign(y=draw(rng, rng.normal(0, 1.5, levels)[level])))
    assert dataset.train.group is None
    assert len(dataset.description.categorical[0].levels) == len(set(level))


def test_a_subject_is_found_where_the_first_rows_do_not_repeat(load):
    frame = noise(24_000, 2).assign(customer=[f"C{n % 12_000}" for n in range(24_000)])
    assert load(frame).description.groups == 12_000


def test_a_number_that_decides_the_label_is_no_subject(load):
    frame = noise(600, 4).assign(score=np.arange(600) * 7 % 100)
    dataset = load(frame.assign(y=(frame.score >= 50).astype(int)))
    assert dataset.train.group is None
    assert dataset.description.features[-1].gives_away_label


@pytest.mark.parametrize(
    ("rows", "columns", "copied"), [(60, 30, 240), (500, 3, 50), (20_000, 4, 2000)]
)
def test_copies_are_groups(load, rows, columns, copied):
    source = np.r_[np.arange(rows), np.random.default_rng(0).integers(0, rows, copied)]
    dataset = load(noise(rows, columns).iloc[source])
    assert same_partition(dataset.train.group, source)
    assert f"{copied:,} rows of {rows + copied:,} are copies" in dataset.description.notes[0]


def test_a_coarse_table_that_was_pasted_twice(load):
    groups = load(pd.concat([census(400)] * 2)).train.group
    assert np.mean(groups[:400] == groups[400:]) == 1


def test_rows_of_zeros_among_copies_are_no_group(load):
    frame = pd.concat(
        [noise(100, 5)] * 2 + [noise(200, 5).assign(**dict.fromkeys(noise(1, 5).columns[:-1], 0))]
    )
    assert load(frame).description.groups == 100 + 200


@settings(max_examples=15)
@given(st.integers(0, 10_000), st.sampled_from([100, 1000, 12_000]))
def test_rows_that_match_by_nature_are_left_alone(tmp_path_factory, seed, rows):
    folder, frame = tmp_path_factory.mktemp("nature"), census(rows + rows // 2, seed)
    frame[:rows].to_csv(folder / "a.csv", index=False)
    frame[rows:].to_csv(folder / "b.csv", index=False)
    dataset = load_dataset(DataSpec(str(folder / "a.csv"), test_file=str(folder / "b.csv")))
    assert dataset.train.group is None
    assert len(dataset.test) == rows // 2


def test_a_computed_column_does_not_make_twins_into_copies(load):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.lognormal(3, 1, 12).round(2)[rng.integers(0, 12, 500)]})
    frame["b"] = rng.lognormal(3, 1, 25).round(2)[rng.integers(0, 25, 500)]
    frame = frame.assign(ab=frame.a * frame.b, ratio=frame.a / frame.b, y=rng.integers(0, 2, 500))
    assert load(frame).train.group is None


def test_very_many_groups_are_shared_out_evenly(load):
    rows = load(noise(60_000, 1).assign(g=np.arange(60_000) // 2), group="g").train
    parts = split(rows, [0.8, 0.2], 0)
    assert (parts[:, ::2] == parts[:, 1::2]).all()
    for side in (0, 1):
        assert parts[1, rows.label == side].mean() == pytest.approx(0.2, abs=0.005)


@pytest.mark.parametrize("frame", [noise(200), census(3000), census(3000)[["sex", "origin", "y"]]])
def test_the_training_rows_are_no_test(load, frame):
    with pytest.raises(InputError, match="has the same rows as"):
        load(frame, frame.sample(frac=1, random_state=0)[frame.columns[::-1]])


@pytest.mark.parametrize("frame", [noise(200), census(3000)])
def test_nor_are_some_of_them(load, frame):
    with pytest.raises(InputError, match="cannot test the model"):
        load(frame, frame[: len(frame) // 3])


@pytest.mark.parametrize(("columns", "shared"), [(30, 1), (30, 40), (2, 30)])
def test_a_smaller_overlap_is_left_out_and_reported(load, columns, shared):
    frame = noise(400, columns)
    dataset = load(frame[:300], frame[300 - shared :])
    assert dataset.test.row.tolist() == list(range(shared + 1, shared + 101))
    assert dataset.description.test.dropped[0].rows == shared
    assert "Left out of the test score" in dataset.description.notes[0]


@pytest.mark.parametrize("keys", [{}, {"group": "patient_id"}, {"id": "patient_id"}])
def test_subjects_of_training_are_left_out_of_a_test_file(load, keys):
    frame, who = visits()
    frame["patient_id"] = [f"P{n}" for n in who]
    in_test = (who >= 45) | ((who < 5) & ~frame.patient_id.duplicated())
    dataset = load(
        frame[~in_test], frame[in_test].assign(patient_id=frame.patient_id.str.lower()), **keys
    )
    assert dataset.test.row.tolist() == (np.flatnonzero(who[in_test] >= 45) + 1).tolist()


def test_files_that_each_number_their_rows_share_no_subject(load):
    frame = noise(300, 3)
    train, test = frame[:200].assign(id=range(200)), frame[200:].assign(id=range(100))
    assert len(load(train, test, id="id").test) == 100
    assert len(load(train, test.assign(id=range(190, 290)), id="id").test) == 90


def test_a_test_fraction_takes_whole_subjects(load):
    frame, who = visits()
    dataset = load(frame.assign(patient_id=who), test_fraction=0.25)
    assert not set(who[dataset.train.row - 1]) & set(who[dataset.test.row - 1])


DAYS = pd.date_range("2025-11-01", periods=300)


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d", "%Y-%m-%d %H:%M:%S+05:30", "%d/%m/%Y", "%m/%d/%Y 9:15 PM", "%d.%m.%y",
     "%b %d, %Y", "%Y%m%d", "%Y/%m/%d", "%Y年%m月%d日"],
)  # fmt: skip
def test_rows_from_a_date_on_are_the_test_rows(load, spelling):
    frame, who = visits()
    frame = frame.assign(patient_id=who, seen=DAYS.strftime(spelling))
    dataset = load(frame, test_from={"column": "seen", "value": "2026-03-04"})
    assert dataset.test.row.tolist() == (np.flatnonzero(DAYS >= "2026-03-04") + 1).tolist()
    assert "seen" not in names(dataset)
    assert "groups that training has seen" in dataset.description.notes[-1]


def test_rows_from_a_number_on(load):
    frame, cut = (
        noise(100, 2).assign(year=np.arange(100) % 10 + 2010),
        {"column": "year", "value": "2018"},
    )
    assert (len(load(frame, test_from=cut).test), names(load(frame, test_from=cut))) == (
        20,
        ["m0", "m1"],
    )
    assert names(load(frame, test_from=cut, features=["year"])) == ["year"]


@pytest.mark.parametrize(
    ("cells", "value", "message"),
    [
        (["03/04/2026", "04/03/2026"], "2026-04-01", "day or the month first"),
        (["2026-01-01", ""], "2026-01-01", "line 3, column `on`.*not a date"),
        (["2026-01-01", "2026-02-01"], "2027-01-01", "no row has `on`"),
        (["2026-01-01", "2026-02-01"], "soon", "`test_from.value` is `soon`"),
        (["2026-01-01", "2026-02-01"], "2026", "does not hold numbers"),
    ],
)
def test_a_cut_that_cannot_be_made(load, cells, value, message):
    with pytest.raises(InputError, match=message):
        load(noise(40, 2).assign(on=cells * 20), test_from={"column": "on", "value": value})


def test_a_test_file_that_holds_the_whole_table_keeps_the_rest(load):
    frame = census(3000)
    assert load(frame[:2000], frame).test.row.tolist() == list(range(2001, 3001))


def clinic(subjects=80, seed=0):
    """Uneven, shuffled visits. Only age, height and sex stay the same for a subject."""
    rng = np.random.default_rng(seed)
    who = rng.permutation(np.repeat(np.arange(subjects), rng.integers(2, 21, subjects)))
    traits = {
        "age": rng.integers(18, 90, subjects),
        "height": rng.normal(170, 9, subjects).round(1),
        "sex": rng.choice(["f", "m"], subjects),
    }
    return noise(len(who), 5, seed).assign(**{name: traits[name][who] for name in traits}), who


@pytest.mark.parametrize("exclude", [[], ["code"]])
@pytest.mark.parametrize("spelling", ["{}", "P{:03d}", "70{:03d}1"])
def test_subjects_show_in_a_few_columns_that_stay_the_same(load, spelling, exclude):
    frame, who = clinic()
    dataset = load(frame.assign(code=[spelling.format(each) for each in who]), exclude=exclude)
    assert same_partition(dataset.train.group, who)
    assert "code" not in dataset.roles.numeric + dataset.roles.categorical


def test_a_measurement_that_fixes_other_columns_is_no_subject(load):
    score = np.random.default_rng(0).integers(0, 60, 400)
    frame = noise(400, 3).assign(score=score, squared=score**2, band=score // 10)
    assert load(frame).train.group is None
    assert load(frame, exclude=["score"]).train.group is None


def test_unknown_subjects_are_not_one_subject(load):
    names = [f"P{row // 2}" if row < 100 else "Unknown" for row in range(200)]
    assert load(noise(200, 3).assign(patient_id=names)).description.groups == 50 + 100


@pytest.mark.parametrize(
    ("name", "spelling"),
    [("mobile", "07700900{:03d}"), ("Tel Nr", "030/1234{:03d}"), ("to", "Ann <a{}@example.org>")],
)
@pytest.mark.parametrize("people", [8, 190])
def test_contact_details_are_never_fitted(load, name, spelling, people):
    who = np.arange(200) * 7 % people
    dataset = load(noise(200, 3).assign(**{name: [spelling.format(each) for each in who]}))
    assert same_partition(dataset.train.group, who)
    assert [each.name for each in dataset.description.features] == ["m0", "m1", "m2"]


def test_copies_that_a_spreadsheet_rounded_are_found(load):
    frame = noise(300, 3).assign(ratio=np.random.default_rng(1).random(300))
    saved = frame.assign(ratio=frame.ratio.map("{:.12g}".format))
    assert load(frame[:200], saved[170:]).test.row.tolist() == list(range(31, 131))
    with pytest.raises(InputError, match="has the same rows"):
        load(frame, saved)


def test_ids_that_lost_their_zeros_are_the_same(load):
    train = noise(100, 3).assign(patient_id=[f"{row:04d}" for row in range(100)])
    test = noise(50, 3, seed=1).assign(patient_id=range(90, 140))
    assert len(load(train, test, id="patient_id").test) == 40


def test_files_may_number_their_own_rows_in_any_order(load):
    rng = np.random.default_rng(0)
    train, test = (noise(n, 3, n).assign(id=rng.permutation(n) + 1) for n in (100, 40))
    assert len(load(train, test, id="id").test) == 40


def test_a_date_is_offered_as_a_spreadsheet_counts_it(load):
    frame = noise(100, 3).assign(when=np.arange(100) + 45_600)
    with pytest.raises(InputError, match="days it is 45658"):  # Excel's DATE(2025, 1, 1)
        load(frame, test_from={"column": "when", "value": "2025-01-01"})
    assert len(load(frame, test_from={"column": "when", "value": 45658}).test) == 42


def test_names_make_groups_unless_only_a_few_namesakes_repeat(load):
    names = np.array([f"Ann {first}{last}" for first in "ABCDEFGHIJ" for last in "abcdefghijklmno"])
    who = np.random.default_rng(0).integers(0, 30, 1500)
    assert same_partition(load(noise(1500, 3).assign(name=names[who])).train.group, who)
    namesakes = noise(152, 3).assign(name=[*names, *names[:2]])
    assert load(namesakes, exclude=["name"]).train.group is None


def test_a_copied_block_goes_and_natural_matches_stay(load):
    frame = census(6000)
    assert load(frame[:5000], frame[4900:]).test.row.tolist() == list(range(101, 1101))
    counted = frame[:500].assign(n=2)
    with pytest.raises(InputError, match="cannot test the model"):
        load(counted, counted[:100], count="n")


def test_a_design_that_is_run_again_is_no_copy(load):
    design = pd.DataFrame({"a": np.arange(900) % 9, "b": np.arange(900) // 9 % 10})
    train, test = (
        design.assign(y=draw(np.random.default_rng(seed), design.a - 4)) for seed in (0, 1)
    )
    assert len(load(train, test).test) == 900
