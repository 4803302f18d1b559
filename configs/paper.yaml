# The main experiment of the SimInter paper. ReDial is downloaded on first use.
#   export OPENAI_API_KEY=...
#   siminter plan configs/paper.yaml
#   siminter run configs/paper.yaml --out runs/paper
seed: 7
data: {type: redial}
users: {sample: 300}
models:
  default:
    name: gpt-4o-mini
    base_url: https://api.openai.com/v1
    api_key_env: OPENAI_API_KEY
conditions:
  full: {}
  statistical_only: {users: {sample: 100}}  # the first 100 of the 300, so the users are matched
  cshi: {users: {sample: 100}}
openings: [aspect, movie, mood, expertise]
crs:
  chat: {type: llm}
judges: [mentions, acceptance, aspects]
analysis:
  embeddings: true  # for T4; add `movielens: PATH` (ml-25m in the paper) for T2
