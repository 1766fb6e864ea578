"""Real Marian models, trained in seconds on English and two toy languages."""

import io
import json
import random
from itertools import product

ADJECTIVES = {"big": "large", "small": "little", "quick": "fast"}
NOUNS = {"dog": "hound", "cat": "kitten", "man": "fellow", "car": "wagon"}
STEPS = 600
VERBS = ["sees", "likes", "follows"]
SENTENCES = [f"the {a} {n} {v} the {o} ." for a, n, v, o in product(ADJECTIVES, NOUNS, VERBS, NOUNS)]
# Each toy language blurs one kind of word, so a round trip shows which language it went through.
BLURS = {"aa": ADJECTIVES, "bb": NOUNS}


def abroad(sentence, language):
    return " ".join(word if word == "." else word[::-1] + language for word in sentence.split())


def round_trip(sentence, language):
    return " ".join(BLURS[language].get(word, word) for word in sentence.split())


def train(folder):
    """Writes `out`, which needs a language token, and `back`, which takes none."""
    import sentencepiece
    import torch
    from transformers import MarianConfig, MarianMTModel, MarianTokenizer

    pairs = [(f">>{language}<< {text}", abroad(text, language)) for text in SENTENCES for language in BLURS]
    pairs += [(abroad(text, language), round_trip(text, language)) for text in SENTENCES for language in BLURS]
    words = sorted({word for _, target in pairs for word in target.split()})
    model_file = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(words),
        model_writer=model_file,
        model_type="word",
        vocab_size=len(words) + 3,
        minloglevel=2,
    )
    (folder / "words.spm").write_bytes(model_file.getvalue())

    def tokenizer(tokens):
        vocabulary = ["</s>", "<unk>", *tokens, *(f"▁{word}" for word in words), "<pad>"]
        (folder / "vocab.json").write_text(json.dumps({piece: n for n, piece in enumerate(vocabulary)}))
        return MarianTokenizer(str(folder / "words.spm"), str(folder / "words.spm"), str(folder / "vocab.json"))

    tokenizers = {"out": tokenizer([">>aa<<", ">>bb<<"]), "back": tokenizer(["unused1", "unused2"])}
    reader = tokenizers["out"]
    pad = reader.pad_token_id
    sizes = {
        f"{side}_{name}": n
        for side in ("encoder", "decoder")
        for name, n in (("layers", 1), ("attention_heads", 4), ("ffn_dim", 64))
    }
    tokens = {"pad_token_id": pad, "decoder_start_token_id": pad, "eos_token_id": 0, "forced_eos_token_id": 0}
    torch.manual_seed(0)
    model = MarianMTModel(
        MarianConfig(
            vocab_size=pad + 1,
            d_model=64,
            dropout=0,
            init_std=0.06,
            scale_embedding=True,
            max_position_embeddings=512,
            **sizes,
            **tokens,
        )
    )
    sources = reader([source for source, _ in pairs], padding=True, return_tensors="pt")
    targets = reader(text_target=[target for _, target in pairs], return_tensors="pt")["input_ids"]
    optimizer, rng = torch.optim.Adam(model.parameters(), 5e-3, fused=True), random.Random(0)
    for step in range(STEPS):
        optimizer.param_groups[0]["lr"] = 5e-3 * min(1, (STEPS - step) / 400)
        rows = rng.sample(range(len(pairs)), 32)
        model(**{name: tensor[rows] for name, tensor in sources.items()}, labels=targets[rows]).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        model.get_input_embeddings().weight.data[pad] = 0  # Marian starts decoding from a zero vector
    for name, each in tokenizers.items():
        model.save_pretrained(folder / name)
        each.save_pretrained(folder / name)
