# The paper's robustness experiment: 120 users x 2 CRSs x 2 conditions x 4 openings, read by two
# judge models. It needs the [neural] extra, and a GPU for UniCRS at this size; docs/recommenders.md
# has settings for a CPU.
#   siminter train --holdout configs/cross-crs.yaml
#   export OPENAI_API_KEY=... DEEPSEEK_API_KEY=...
#   siminter plan configs/cross-crs.yaml
#   siminter run configs/cross-crs.yaml --out runs/cross-crs
seed: 7
data: {type: redial}
users: {sample: 120}
models:
  default:
    name: gpt-4o-mini
    base_url: https://api.openai.com/v1
    api_key_env: OPENAI_API_KEY
  deepseek:
    name: deepseek-chat
    base_url: https://api.deepseek.com
    api_key_env: DEEPSEEK_API_KEY
conditions: [full, statistical_only]
openings: [aspect, movie, mood, expertise]
crs:
  kbrd: {type: kbrd, checkpoint: ../checkpoints/kbrd}
  unicrs: {type: unicrs, checkpoint: ../checkpoints/unicrs}
judges:  # each model's aspects are filtered by that model's own audit
  aspects: {}
  conversation_audit: {}
  aspects_deepseek: {type: aspects, model: deepseek}
  audit_deepseek: {type: conversation_audit, model: deepseek}
analysis:
  audit_filter: true  # the report also gives the figures over all conversations
  primary: [aspect_entropy, aspects_deepseek.aspect_entropy]
