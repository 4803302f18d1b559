include: shared

system: |
  You follow a chat between a user and a recommender of {{ items }}, and say whether it is over.

questions:
  ending: |
    Where does the chat stand after the user's last turn? Answer with one label:
    - satisfied: the user has settled on something and asks for nothing more.
    - leaving: the user says goodbye or gives up without settling on anything.
    - stuck: the last two exchanges only repeat earlier ones, or only trade courtesies.
    - continuing: anything else. A user who asks a question, asks for more or has just turned a
      suggestion down is continuing, even after accepting an earlier one.

examples:
  ending: |
    Sounds good. Do you have any more? => continuing
    Perfect, I'll go with that one. Thanks! => satisfied
    No, I want something lighter. => continuing
    Forget it, bye. => leaving
    I haven't tried that one. => continuing

small:
  questions:
    ending: Is the customer satisfied, leaving or continuing the chat?
