"""The real trainers, on models small enough to make on the spot."""

import pytest
from django.core.management import CommandError

from backoffice.jobs.kinds import JobError
from backoffice.jobs.runner import run_now
from detection_logs.models import Verdict
from grounding import load_detector
from grounding.detector import UnknownDetector
from tests.cast import store
from tests.training.reviewed import WORDS, exported, reviewed_calls, run
from training.models import Run
from training.trainers.plan import Plan, Workplace

transformers = pytest.importorskip("transformers")
pytestmark = [pytest.mark.django_db, pytest.mark.once]

SMALL = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1}
SMALL |= {"num_attention_heads": 2, "vocab_size": 300, "pad_token_id": 0}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    import torch
    from tokenizers import ByteLevelBPETokenizer

    torch.set_num_threads(1)
    transformers.set_seed(0)
    pieces = ByteLevelBPETokenizer()
    pieces.train_from_iterator([*WORDS, ":true", ":false"], 300, special_tokens=["<end>"])
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=pieces._tokenizer, eos_token="<end>", pad_token="<end>"
    )
    root = tmp_path_factory.mktemp("models")
    for name, model in {
        "causal": transformers.LlamaForCausalLM(
            transformers.LlamaConfig(**SMALL, eos_token_id=0, max_position_embeddings=4096)
        ),
        "short": transformers.LlamaForCausalLM(
            transformers.LlamaConfig(**SMALL, max_position_embeddings=512)
        ),
        "encoder": transformers.BertForSequenceClassification(transformers.BertConfig(**SMALL)),
    }.items():
        model.save_pretrained(root / name)
        tokenizer.save_pretrained(root / name)
    return root


@pytest.mark.parametrize("method", ["sft", "dpo", "kto", "grpo"])
def test_trl_trains_on_each_format_with_no_row_dropped_or_cut(tmp_path, models, method):
    from training.trainers.causal import make_trainer

    store(*reviewed_calls(12))
    rows = [row for row in exported(tmp_path, method) if row["split"] == "train"]
    plan = Plan(method=method, model=str(models / "causal"), steps=2, batch_size=4)
    trainer = make_trainer(plan, tmp_path, Workplace(tmp_path / "run"))
    assert len(trainer.train_dataset) == len(rows)
    tokenizer = trainer.processing_class
    if method != "grpo":
        batch = trainer.data_collator(list(trainer.train_dataset))
        tokens = batch["input_ids"]
        assert tokens.shape[1] > 1024, "TRL's default length would have cut these."
        whole = {
            tokenizer.decode(
                tokenizer.apply_chat_template(row["prompt"] + row[side])["input_ids"],
                skip_special_tokens=True,
            )
            for row in rows
            for side in row.keys() & {"completion", "chosen", "rejected"}
        }
        assert set(tokenizer.batch_decode(tokens, skip_special_tokens=True)) == whole
    assert trainer.train().global_step == 2
    if method == "grpo":
        assert trainer.state.log_history[0]["rewards/form_reward/mean"] == -2
        assert trainer._logs["prompt"][0] in [row["prompt"] for row in rows]


def test_a_cross_encoder_learns_is_promoted_and_then_judges_the_agents_calls(models):
    store(*reviewed_calls(100))
    made = run("train", "--model", models / "encoder", "--steps", 60, "--learning-rate", 0.005)
    later = reviewed_calls(200, "later", started_at="2026-12-05")
    for call in later:
        call["turns"][-1]["verdicts"] = [{"detector": "judge@1", "hallucination": False}]
    store(*later)
    found = run("detect", "--detector", made["folder"], "--shadow", "--since", "2026-12-05")
    assert (found["detector"], found["flagged"]) == (made["detector"], 50)
    assert run("compare", made["folder"], "--false-alarm-limit", 0.05)["decision"] == "promote"
    assert run("promote", made["folder"])["judged_by"] == made["folder"]
    assert run("promote", "--roll-back")["judged_by"] == ""


def test_a_stopped_run_resumes_from_its_checkpoint_to_the_same_weights(models, login):
    store(*reviewed_calls(30))
    train = ["train", "--model", models / "encoder", "--steps", 6, "--checkpoint-every", 2]
    unbroken = run(*train)["detector"]
    pk, seen = run(*train, "--background")["run"], []

    def stop_once(done, total=None, step=""):
        seen.append(done)
        if seen == [1, 2, 3, 4, 5]:
            raise JobError("The power failed.")

    with pytest.raises(JobError):
        run_now("train", progress=stop_once, run=pk)
    assert "The power failed." in login("olu").get("/admin/training/").text
    assert run_now("train", progress=stop_once, run=pk)["detector"] == unbroken
    assert seen[5:] == [5, 6]
    assert [point["step"] for point in Run.objects.get(pk=pk).curve] == [1, 2, 3, 4, 5, 6]
    assert "<polyline" in login("olu").get("/admin/training/").text


def test_an_adapter_trains_on_from_its_parent_and_detect_runs_it(models, tmp_path):
    store(*reviewed_calls(5))
    (wording := tmp_path / "brief.txt").write_text("Is it false?")
    parent = models / "causal"
    for method in ("sft", "grpo"):
        dataset = run("export", "--format", method, "--instructions", wording)["dataset"]
        options = ["--method", method, "--dataset", dataset, "--steps", 2, "--batch-size", 4]
        made = run("train", "--model", parent, *options)
        parent = made["folder"]
    first, second = Run.objects.order_by("pk")
    assert second.parent == first
    assert load_detector(parent).card.instructions == "Is it false?"
    assert run("detect", "--detector", parent, "--shadow")["judged"] == 5
    verdicts = Verdict.objects.filter(detector=second.detector)
    assert all(each.hallucination == (each.severity >= 0.5) for each in verdicts)


def test_a_bad_training_says_why(models, tmp_path):
    store(*reviewed_calls(12))
    raw = run("export", "--format", "raw")["dataset"]
    sft = ["--method", "sft", "--model"]
    for arguments, message in [
        (["--method", "sft"], "--model: Field required"),
        (["--epochs", -1], "--epochs: .* not -1"),
        (["--resume", 999], "no run 999"),
        ([*sft, models / "causal", "--dataset", raw], "trains on the format sft"),
        ([*sft, models / "short"], "reads 512 tokens.* lower --max-characters"),
        (["--model", tmp_path], "could not be loaded"),
    ]:
        with pytest.raises(CommandError, match=message):
            run("train", *arguments)
    with pytest.raises(UnknownDetector, match="not the folder of a finished"):
        load_detector(tmp_path)
