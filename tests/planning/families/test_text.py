import pytest

from ml4_assets.config import Ml4Config
from ml4_assets.planning.families.text import plan_text
from tests.drafts import draft_of

N_ROWS = 60
RAW = {
    "note": [
        f"a long remark about item {i}, which goes on well past a title" for i in range(N_ROWS)
    ],
    "job": [f"assistant manager {i}" for i in range(N_ROWS)],
    "code": [f"X{i:04}" for i in range(N_ROWS)],
    "size": ["small", "large"] * (N_ROWS // 2),
    "mail": [f"somebody{i}@example.com" for i in range(N_ROWS)],
    "tags": ["red;sale", "new"] * (N_ROWS // 2),
}
DATA = {
    "text_domain": ["note"],
    "cat_features": ["job", "code", "size", "mail"],
    "email_domain": ["mail"],
    "mt_domain": ["tags"],
}


def planned(data=DATA, raw=RAW, **text):
    draft = draft_of(raw, data=data, text=text)
    plan_text(draft)
    return draft.steps[1:]


def of_kind(kind, **settings):
    return [step for step in planned(**settings) if step.kind == kind]


def test_prose_and_wordy_categories_are_read_and_codes_and_parsed_columns_are_not():
    (linear,) = of_kind("text_linear")
    assert linear.params["columns"] == {"note": "words", "job": "characters"}
    assert {name for step in planned() for name in step.inputs} == {"note", "job", "tags"}


def test_prose_with_many_texts_gets_a_model_of_its_own():
    raw = {"note": [f"remark {i}" for i in range(3_000)], "job": RAW["job"] * 50}
    steps = of_kind("text_linear", data={"text_domain": ["note"], "cat_features": ["job"]}, raw=raw)
    assert [step.outputs[0].name for step in steps] == ["note_LINEAR", "job_LINEAR"]


def test_the_reference_preset_leaves_categories_alone():
    steps = planned(**Ml4Config.preset("reference").text.model_dump())
    assert {name for step in steps for name in step.inputs} == {"note", "tags"}


def test_the_linear_model_can_be_tuned_or_left_out():
    assert of_kind("text_linear", text_linear_penalty=9)[0].params["penalty"] == 9
    assert not of_kind("text_linear", add_text_linear=False)


@pytest.mark.parametrize(
    ("role", "knob", "last"),
    [
        ("text_domain", "text_svd_dim", "job_SVD_2"),
        ("cat_features", "category_svd_dim", "job_SVD_2"),
        ("wt_domain", "weighted_token_dim", "job_WT_2"),
        ("gp_domain", "gamma_poisson_dim", "job_GP_2"),
        ("dirty_domain", "minhash_dim", "job_MINHASH_2"),
        ("embedding_domain", "embedding_dim", "job_EMB_2"),
    ],
)
def test_each_role_gets_a_block_of_the_declared_width(role, knob, last):
    block = planned({role: ["job"]}, {"job": RAW["job"]}, **{knob: 3})[0]
    assert block.outputs[-1].name == last


def test_a_width_of_zero_builds_no_topics():
    assert not of_kind("text", text_svd_dim=0, category_svd_dim=0)


def test_the_separator_is_found_unless_declared():
    assert of_kind("multi_token")[0].params["separator"] == ";"
    assert of_kind("multi_token", token_separator="/")[0].params["separator"] == "/"


def test_the_sentence_model_is_the_declared_one():
    (step,) = planned({"embedding_domain": ["job"]}, {"job": RAW["job"]}, embedding_model="./mini")
    assert step.params["model"] == "./mini"
