# The paper's comparison at a size that a laptop can run with no key: 12 real ReDial seekers and
# conversations of one suggestion, on the embedded model. docs/validity.md has its results.
seed: 7
data: {type: redial}
users: {sample: 12}
models:
  default: {type: embedded, slots: 1}
conditions: [full, statistical_only]
openings: [aspect, movie, mood, expertise]
max_turns: 1
crs: [linear]
judges: [acceptance, aspects]
fidelity: {splits: 1, ladder: false, realism: false}
concurrency: 1  # one conversation at a time keeps its prompt in the model's cache
