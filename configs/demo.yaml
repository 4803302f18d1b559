# All six stages for one synthetic user, on a small model that runs here with no key, and a
# leaderboard from model-free users. It shows the pipeline at work, and is no evidence about any
# recommender or simulator.
seed: 7
data: {type: sample}
users: {sample: 12}
models:
  default: {type: embedded}
conditions:
  full: {users: {sample: 1}, crs: [chat]}
  statistical_only: {users: {sample: 1}, crs: [chat]}
  lookup: {crs: [linear, popularity, random]}
openings: [aspect]
crs:
  chat: {type: llm, max_tokens: 56}
  linear: {}
  popularity: {}
  random: {}
# Shorter than the paper's four to eight exchanges, to finish in minutes on two cores.
max_turns: 3
observers:
  termination: {after: 2}
