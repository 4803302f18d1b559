include: shared

system: |
  You read a chat between a user and a recommender of {{ items }}, and record what became of each
  recommendation. Go by what the user says, not by how well the recommendation fits.

questions:
  reaction: |
    How does the user respond to this {{ item }} once the recommender has named it? They may answer
    in a later turn, or by a reference such as "the second one". If they change their mind, take
    their last word. Answer {"quote", "label"}, quoting the user:
    - accepted: they agree or mean to {{ verb }} it, or are plainly keen to.
    - rejected: they decline it, or say that it does not interest or suit them.
    - neutral: they hedge ("maybe"), only ask about it, only say thanks, only say that they have
      {{ verb_past }} it (even with praise), or do not respond to it. Choosing one of several
      leaves the others neutral.
  offer: |
    Does the recommender, anywhere in the chat, put this {{ item }} forward for the user to
    {{ verb }}? Answer with one label: recommended, or mentioned if it is only a comparison or an
    echo of what the user said.
  unlisted: |
    List any title that the recommender puts forward and that no reaction question is about, each
    as {"quote", "name", "label"}: the user's response if any, the title as written, and a label as
    for reaction.

examples:
  reaction: |
    That sounds great, I'll check it out. => accepted
    No thanks, I want something lighter. => rejected
    Maybe. What is it about? => neutral
    I {{ verb_past }} it and it wasn't my kind of thing. => rejected
    I haven't {{ verb_past }} X but I'd love to. => accepted
    I've already {{ verb_past }} X. => neutral
  offer: |
    You might enjoy X or Y. => recommended
    Since you liked X, try Y. => mentioned
    If you liked Y, how about X? => recommended
    X is a great choice! What else do you like? => mentioned

small:
  questions:
    reaction: Classify a customer's reply to a {{ item }} suggestion as positive, negative or neutral.
    offer: Is X recommended, or only mentioned?
  cases:
    reaction: |
      Reply: "{{ excerpt }}"
      Sentiment:
  words:
    reaction: {accepted: positive, rejected: negative}
