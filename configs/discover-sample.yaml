# Profile discovering on the bundled synthetic users: it needs no download and takes seconds.
#   siminter discover configs/discover-sample.yaml --out runs/discover
seeds: [1, 2]
data: {type: sample}
days: 20
arrival_days: 4
recommenders:
  - cbf
  - cbf_obf
  - cf
  - cf_prime
  - cft
  - cbf_forgetful: {type: cbf, forgetting: 0.2}
  - popularity
grid:
  threshold: [0.4, 0.6, 0.8, 1.0]
