# The paper's domain, on the UCI restaurant ratings. See docs/discovery.md.
#   siminter discover configs/discover-restaurants.yaml --out runs/restaurants
seeds: [1, 2, 3, 4, 5]      # a user has about 8 ratings, so one split is noisy
data: {type: restaurants}   # downloaded; for a local copy, add --set data.path=FOLDER
users: {min_ratings: 0}     # middling ratings count here too, so take everyone
days: 100
arrival_days: 20
candidates: rated
recommenders:
  - cbf
  - cbf_obf
  - cf
  - cf_prime
  - cft
  - cbf_no_forgetting: {type: cbf, forgetting: 0}
  - item_knn
  - popularity
  - random
grid:
  threshold: [0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]
