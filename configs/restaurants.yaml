# A study from ratings alone, outside films: 138 diners and 130 restaurants (UCI). The data set
# brings its own words, so prompts speak of restaurants, cuisines and visiting.
#   export OPENAI_API_KEY=...
#   siminter plan configs/restaurants.yaml
#   siminter run configs/restaurants.yaml --out runs/restaurants
# With no model: --set 'conditions=[lookup]'
seed: 7
data: {type: restaurants}   # downloaded; for a local copy, add --set data.path=FOLDER
users: {sample: 50}
models:
  default:
    name: gpt-4o-mini
    base_url: https://api.openai.com/v1
    api_key_env: OPENAI_API_KEY
conditions: [full, statistical_only, grounded, lookup]
openings: [aspect, movie, mood]  # `movie` opens with a place that the user liked
crs: [linear, popularity, random]
judges: [acceptance, aspects]
