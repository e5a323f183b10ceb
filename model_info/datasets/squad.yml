name: squad
description: >
  SQuAD 1.1 from DATA_DIR/dev-v1.1.json. A sample is one of `windows`: a question with 384 tokens' worth of its passage.
  The model's manifest defines `tokenizer_file()`, and answers with the logits of starts and of ends.

init: |
  import json
  import os
  from collections import namedtuple
  from pathlib import Path

  from tokenizers import Tokenizer

  from npbench import Unavailable

  TOKENS, OVERLAP, QUESTION_TOKENS = 384, 128, 64
  Question = namedtuple("Question", "text passage answers")
  Window = namedtuple("Window", "question encoding")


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


  def init(count):
      """With a count, only questions whose windows all fit in it: a part of a passage would lower the score."""
      global questions, windows
      questions, windows = read_questions(), []
      tokenizer = Tokenizer.from_file(str(tokenizer_file()))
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
      return len(windows)

score: |
  import re
  import string
  from collections import Counter

  import numpy as np

  ANSWER_TOKENS = 30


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
      for window, (starts, ends) in zip(windows, answers):
          spans.setdefault(window.question, []).append(best_span(window.encoding, starts, ends))
      exact, overlap = [], []
      for number, found in spans.items():
          _, start, end = max(found)
          given = words(questions[number].passage[start:end])
          right = [words(answer) for answer in questions[number].answers]
          exact.append(given in right)
          overlap.append(max(f1(given, answer) for answer in right))
      return {"f1": 100 * np.mean(overlap), "exact_match": 100 * np.mean(exact)}
