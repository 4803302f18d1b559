# All six stages for one synthetic user, on a small model that runs here with no key.
# It shows the pipeline at work, and is no evidence about any recommender or simulator.
seed: 7
data: {type: sample}
users: {sample: 1}
models:
  default: {type: embedded}
conditions: [full, statistical_only]
openings: [aspect]
crs:
  chat: {type: llm, max_tokens: 36}
# Shorter than the paper's four to eight exchanges, to finish in minutes on two cores.
max_turns: 3
observers:
  termination: {after: 2}
