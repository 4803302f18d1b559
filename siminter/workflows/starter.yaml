# yaml-language-server: $schema=study.schema.json
#
# As it stands, this study needs no key and no server: a small model runs on this machine
# (a 3.4 GB download, once), which takes a few minutes and shows how things work.
#   siminter plan study.yaml
#   siminter run study.yaml --out runs/first
seed: 7

data: {type: sample}        # 12 synthetic people. {type: redial} downloads 400 or more real ones.
users: {sample: 1}

models:
  default: {type: embedded}
  # For results worth reporting, use any OpenAI-compatible endpoint instead:
  # default:
  #   name: gpt-4o-mini
  #   base_url: https://api.openai.com/v1
  #   api_key_env: OPENAI_API_KEY

conditions: [full, statistical_only]    # the simulated users to compare
openings: [mood]                        # also aspect, movie and expertise
max_turns: 3                            # the paper has 8

crs:                                    # the recommenders to compare
  popular: {type: popularity}
  # chat: {type: llm}
  # mine: {type: rasa, url: "http://127.0.0.1:5005"}
  # own: {type: "my_crs.py:MyCRS"}

judges:
  acceptance: {}
  aspects: {}
  # mentions: {}
  # conversation_audit: {}
  # manners: {type: prompt, prompt: "Was the recommender polite?", fields: {polite: bool}}

# budget: {usd: 5}                      # stops the run; raise it and run again to go on
