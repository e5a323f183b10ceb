name: squad
description: >
  SQuAD 1.1 from DATA_DIR/dev-v1.1.json. A sample is one of `windows`: a question with 384 tokens' worth of its passage.
  `eval_features` holds the same under MLPerf's names. The tokenizer is the model's `tokenizer_file()`, or else BERT's with
  DATA_DIR/vocab.txt. The model's manifest answers with the logits of starts and of ends.

init: |
  import json
  import os
  from collections import namedtuple
  from pathlib import Path

  import numpy as np
  from tokenizers import BertWordPieceTokenizer, Tokenizer

  from npbench import Unavailable

  TOKENS, OVERLAP, QUESTION_TOKENS = 384, 128, 64
  Question = namedtuple("Question", "text passage answers")
  Window = namedtuple("Window", "question encoding")
  Features = namedtuple("Features", "input_ids input_mask segment_ids")


  def read_questions():
      file = Path(os.environ.get("DATA_DIR", ""), "dev-v1.1.json")
      if not file.is_file():
          raise Unavailable(f"there is no {file}; set DATA_DIR to the folder that holds SQuAD's dev-v1.1.json")
      return [
          Question(asked["question"].strip(), paragraph["context"], [one["text"] for one in asked["answers"]])
          for article in json.loads(file.read_bytes())["data"]
          for paragraph in article["paragraphs"]
          for asked in paragraph["qas"]
      ]


  def open_tokenizer():
      if "tokenizer_file" in globals():
          return Tokenizer.from_file(str(tokenizer_file()))
      file = Path(os.environ.get("DATA_DIR", ""), "vocab.txt")
      if not file.is_file():
          raise Unavailable(f"there is no {file}; put the model's vocabulary there, or define tokenizer_file() in a hook")
      cased = any(token.isascii() and token.isalpha() and token.istitle() for token in file.read_text("utf-8").split())
      return Tokenizer.from_str(BertWordPieceTokenizer(str(file), lowercase=not cased).to_str())


  def init(count):
      """With a count, only questions whose windows all fit in it: a part of a passage would lower the score."""
      global eval_features, questions, windows
      questions, windows = read_questions(), []
      tokenizer = open_tokenizer()
      tokenizer.no_padding()
      tokenizer.no_truncation()
      for number, question in enumerate(questions):
          asked, passage = (tokenizer.encode(text, add_special_tokens=False) for text in question[:2])
          asked.truncate(QUESTION_TOKENS)
          passage.truncate(TOKENS - len(asked) - tokenizer.num_special_tokens_to_add(True), OVERLAP)
          first = tokenizer.post_process(asked, passage)
          own = [first, *first.overflowing][: 1 + len(passage.overflowing)]
          if count and windows and len(windows) + len(own) > count:
              break
          for encoding in own:
              encoding.pad(TOKENS)
              windows.append(Window(number, encoding))
      eval_features = [
          Features(*np.array([one.ids, one.attention_mask, one.type_ids], np.int64)) for _, one in windows
      ]
      return len(windows)

score: |
  import re
  import string
  from collections import Counter

  ANSWER_TOKENS = 30


  def starts_and_ends(answer):
      """From two rows of logits, or from a pair of them for each token."""
      logits = np.squeeze(np.array(answer, np.float64))
      if logits.shape not in ((2, TOKENS), (TOKENS, 2)):
          raise ValueError(f'"postprocess" must answer with 2 × {TOKENS} or {TOKENS} × 2 logits, not {logits.shape}')
      if np.isnan(logits).any():
          raise ValueError("an answer holds NaN")
      return logits if len(logits) == 2 else logits.T


  def best_span(encoding, starts, ends):
      """The logit of a window's likeliest answer, and its first and last character in the passage."""
      inside = np.array([sequence == 1 for sequence in encoding.sequence_ids])
      allowed = np.tril(np.triu(np.outer(inside, inside)), ANSWER_TOKENS - 1)
      logits = np.where(allowed, np.add.outer(starts, ends), -np.inf)
      first, last = np.unravel_index(logits.argmax(), logits.shape)
      return logits[first, last], encoding.offsets[first][0], encoding.offsets[last][1]


  def words(text):
      """As SQuAD compares answers: without case, punctuation and articles."""
      plain = text.lower().translate(str.maketrans("", "", string.punctuation))
      return re.sub(r"\b(a|an|the)\b", " ", plain).split()


  def f1(given, right):
      shared = (Counter(given) & Counter(right)).total()
      return 2 * shared / (len(given) + len(right)) if shared else 0.0


  def score(answers):
      spans = {}
      for window, answer in zip(windows, answers):
          spans.setdefault(window.question, []).append(best_span(window.encoding, *starts_and_ends(answer)))
      exact, overlap = [], []
      for number, found in spans.items():
          _, start, end = max(found)
          given = words(questions[number].passage[start:end])
          right = [words(answer) for answer in questions[number].answers]
          exact.append(given in right)
          overlap.append(max(f1(given, answer) for answer in right))
      return {"f1": 100 * np.mean(overlap), "exact_match": 100 * np.mean(exact)}
