"""Run the method "adapt". With no learning rate, only the sense vectors are corrected."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from senseindex.building.corrections import CORRECTIONS_FILE, read_corrections, save_corrections
from senseindex.building.gloss import embed_glosses, gloss_texts, unattended_senses
from senseindex.building.lexicon import write_lexicon
from senseindex.building.recipe import Adapt, Index, Recipe, Student, Teacher
from senseindex.building.space import GLOSS_FILE, stored_usage
from senseindex.candidates.english import English
from senseindex.encoders.student import StudentEncoder
from senseindex.errors import InputError
from senseindex.inventories.wordnet import WordNet
from senseindex.scoring import normalise
from senseindex.settings import Settings
from senseindex.store.arrays import map_arrays, save_arrays
from senseindex.store.clusters import Clusters
from senseindex.store.folder import Folder
from senseindex.store.groups import Groups
from senseindex.store.lexicon import Lexicon
from senseindex.store.senses import CLUSTERS, ENCODER, GROUPS, LEXICON, PHRASE, TOKENIZER
from senseindex.training.adapt.examples import Example, anchor, drawn, label, student_outputs
from senseindex.training.adapt.losses import Objective
from senseindex.training.adapt.plan import plan
from senseindex.training.adapt.senses import SenseTable
from senseindex.training.calibration import calibrate_encoder
from senseindex.training.data.dataset import Dataset
from senseindex.training.data.written import batch_of
from senseindex.training.loop import device, fit, shuffled_batches
from senseindex.training.stage import stage
from senseindex.training.student.examples import CandidateSets
from senseindex.training.student.model import StudentModel
from senseindex.training.student.phrase import held_out_definitions, train_phrase_head
from senseindex.training.teacher.train import TEACHER_FILE

ADAPTED_FILES = (ENCODER, PHRASE, CORRECTIONS_FILE, GROUPS)
_FROZEN_BATCH = 512
_GATE_RATE = 1e-3


def sense_table(recipe: Recipe, data: Dataset, base: Folder, out: Path) -> SenseTable:
    weights = map_arrays(base.file(GLOSS_FILE))
    glosses = embed_glosses(base.manifest["gloss_model"], gloss_texts(data.wordnet))
    v, attended, _ = unattended_senses(weights, data.wordnet, glosses, stored_usage(weights))
    if CORRECTIONS_FILE in base:
        gate, corrections = read_corrections(base.file(CORRECTIONS_FILE), v.shape)
    else:
        gate, corrections = weights["neighbour_gate"] * base.manifest["attend"], np.zeros_like(v)
    table = SenseTable(v, attended, gate, corrections)
    labels = [[str(synset.lexfile)] for synset in data.wordnet.synsets]
    Clusters.write(
        out / CLUSTERS, labels, table.all().numpy(), weights["uses"] > 0, recipe.table(Index).mates
    )
    table.use_try_again(Clusters(out / CLUSTERS), Settings().changed(**recipe.settings).beta)
    return table


def prepare(
    recipe: Recipe, data: Dataset, base: Folder, out: Path
) -> tuple[list[Example], Objective]:
    config, weights = recipe.table(Adapt), map_arrays(base.file(GLOSS_FILE))
    write_lexicon(out / LEXICON, data.wordnet, weights["counts"], weights["uses"])
    Groups.write(out / GROUPS, data.word_groups)
    lexicon, shares = Lexicon(out / LEXICON), Settings(count_weight=0, share_weight=1)
    english = English(lexicon.words, shares, groups=Groups(out / GROUPS))
    passes, sets = recipe.passes(config.passes), CandidateSets(english)
    passages = [
        passage
        for name, group in data.groups.items()
        for passage in group
        if not data.split(name, passage)
        and drawn(passage, "passes") < passes.get(passage.source, 0)
        and (passage.source != "written" or batch_of(passage) > config.skipped_batches)
    ]
    examples = [x for x in label(passages, english, sets, lexicon.pos) if x.item.words]
    senses = sense_table(recipe, data, base, out)
    return examples, Objective(config, senses, sets.tables(), recipe.table(Teacher).scale)


def _sense_optimizers(objective: Objective) -> list[torch.optim.Optimizer]:
    """Damped, Adagrad's first steps go by the gradient's size, so a sense that is seldom
    confused hardly moves."""
    senses, config = objective.senses, objective.config
    return [
        torch.optim.Adagrad(
            [senses.corrections.weight],
            config.correction_rate,
            initial_accumulator_value=config.correction_damping,
        ),
        torch.optim.Adam([senses.gate], _GATE_RATE),
    ]


def correct_senses(
    examples: Sequence[Example], objective: Objective, base: Folder, out: Path
) -> None:
    """Train the corrections alone, on the vectors that the frozen student gives."""
    outputs, width = student_outputs(base), objective.senses.corrections.embedding_dim
    labelled = [(x.item.passage, gold) for x in examples for gold in x.golds]
    outputs.fill((passage.text for passage, _ in labelled), "The student's outputs")
    sums = [outputs[passage.text][list(gold.words), :width].sum(0) for passage, gold in labelled]
    q = normalise(torch.from_numpy(np.array(sums, np.float32)))
    balanced = torch.tensor([passage.balanced for passage, _ in labelled])
    batches = shuffled_batches(
        torch.arange(len(q)), _FROZEN_BATCH, objective.config.passes.get("written", 1)
    )

    def loss_at(step: int) -> torch.Tensor:
        batch = batches[step]
        golds = [labelled[i][1] for i in batch.tolist()]
        return objective.total(objective.gold(q[batch], golds, balanced[batch]))

    fit(
        objective.senses,
        _sense_optimizers(objective),
        len(batches),
        loss_at,
        out / "senses.state",
        "Senses",
    )


def first_names(wordnet: WordNet) -> list[str]:
    """Those of WordNet's people that are spelt like a common word."""
    people = (
        s
        for s in wordnet.synsets
        if wordnet.lexfiles[s.lexfile] == "noun.person" and s.related("@i")
    )
    firsts = {
        lemma.partition("_")[0] for synset in people for lemma in synset.lemmas if "_" in lemma
    }
    common = {lemma for synset in wordnet.synsets for lemma in synset.lemmas if lemma.islower()}
    return sorted(
        name for name in firsts if name.istitle() and len(name) > 2 and name.lower() in common
    )


def train_both(
    recipe: Recipe,
    examples: list[Example],
    names: list[str],
    objective: Objective,
    base: Folder,
    out: Path,
) -> None:
    config = objective.config
    anchor(examples, config, recipe.table(Teacher), base)
    model = StudentModel(recipe.table(Student), objective.senses.corrections.embedding_dim)
    model.resume(base.file(ENCODER))
    for frozen in (model.body.embeddings, *model.body.encoder.layer[: config.frozen_layers]):
        frozen.requires_grad_(False)
    model.to(device())
    groups: list[dict[str, Any]] = [
        {"params": [p for p in model.body.parameters() if p.requires_grad]},
        {
            "params": [*model.vector.parameters(), *model.tags.parameters()],
            "lr": config.head_learning_rate,
        },
    ]
    adam = torch.optim.AdamW(
        groups, config.learning_rate, betas=(0.9, 0.98), weight_decay=0.01, fused=True
    )
    rows, size = plan(examples, config, model.pieces, names, recipe.seed), config.batch_rows

    def loss_at(step: int) -> torch.Tensor:
        batch = rows[step * size : (step + 1) * size]
        return objective(model(batch), [window for row in batch for window in row])

    both, steps = nn.ModuleList([model, objective.senses]), -(-len(rows) // size)
    fit(
        both,
        [adam, *_sense_optimizers(objective)],
        steps,
        loss_at,
        out / "student.state",
        "Student",
    )
    sample = [x.item.words for x in examples[:: len(examples) // 200 + 1]]
    (out / ENCODER).write_bytes(model.export(sample))


def _adapt(recipe: Recipe, data: Dataset, base: Folder, out: Path) -> dict[str, Any]:
    torch.manual_seed(recipe.seed)
    examples, objective = prepare(recipe, data, base, out)
    if objective.config.learning_rate:
        train_both(recipe, examples, first_names(data.wordnet), objective, base, out)
    else:
        correct_senses(examples, objective, base, out)
        shutil.copyfile(base.file(ENCODER), out / ENCODER)
    senses = objective.senses
    save_corrections(
        out / CORRECTIONS_FILE,
        senses.gate.detach().numpy(),
        senses.corrections.weight.detach().numpy(),
    )
    student, vectors = StudentEncoder(out / ENCODER, base.file(TOKENIZER), 1, "cpu"), senses.all()
    counts = torch.tensor(map_arrays(base.file(GLOSS_FILE))["counts"]).float()
    settings, scores = calibrate_encoder(student, data, vectors, counts)
    config = recipe.table(Student)
    if not config.phrase_epochs:  # a round that another follows
        shutil.copyfile(base.file(PHRASE), out / PHRASE)
        return {"settings": settings, "development": scores}
    hidden = held_out_definitions(len(vectors), config.held_out_definitions, recipe.seed)
    definitions = [synset.definition for synset in data.wordnet.synsets]
    weights, found = train_phrase_head(student, definitions, vectors, hidden, config, out)
    save_arrays(out / PHRASE, {name: value.half().numpy() for name, value in weights.items()})
    return {"settings": settings, "development": scores | {"definitions in the top ten": found}}


def adapt(recipe: Recipe, data: Dataset, base: Folder) -> Path:
    """Return a folder in the cache with ADAPTED_FILES and their scores."""
    if "student" not in base.manifest["encoders"] or TEACHER_FILE not in base:
        raise InputError(f"{base.path} has no student to adapt. Train the recipe en-small first.")
    tables = [recipe.table(kind) for kind in (Adapt, Student, Teacher, Index)]
    inputs = (
        recipe.seed,
        data.digest(),
        base.manifest["files"],
        tables,
        recipe.passes({}),
        recipe.settings.get("beta"),
    )
    return stage("adapt", inputs, partial(_adapt, recipe, data, base))
