# Figure 4 of Montaner, López and de la Rosa (2004), on ml-latest-small. See docs/discovery.md.
#   siminter discover configs/discover-movielens.yaml --out runs/movielens
seed: 7
data: {type: movielens}     # downloaded; for a local copy, add --set data.path=FOLDER
days: 100
arrival_days: 20            # users join over the first 20 days
candidates: rated           # like the paper's complete questionnaire; `all` offers any film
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
