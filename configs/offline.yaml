# A leaderboard with no model, key or download: 2,880 conversations of `lookup` users, whose
# verdicts come from their ratings. The sample is synthetic; for real people, set `data`.
#   siminter run configs/offline.yaml --out runs/offline
#   siminter fidelity configs/offline.yaml --out runs/offline-fidelity
seed: 7
data: {type: sample}
conditions: [lookup]
crs: [linear, popularity, random]
repeats: 20
max_turns: 5
analysis:
  primary: [acceptance_rate]
