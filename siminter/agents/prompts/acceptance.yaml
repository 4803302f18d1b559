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
    Yes, I {{ verb_past }} it. It was so-so, not really for me. I loved Y though! => rejected
    No, I never have. I'll add it to my list. => accepted
    Haven't {{ verb_past }} it, I'm not into that kind. Got anything else? => rejected
    Ok, I'll keep it in mind. Bye => accepted
    I've already {{ verb_past }} X. => neutral
    I'd rather have something more like Y. => rejected
    Nope, never got the chance, but I've been meaning to. => accepted
  offer: |
    You might enjoy X or Y. => recommended
    Since you liked X, try Y. => mentioned
    If you liked Y, how about X? => recommended
    X is a great choice! What else do you like? => mentioned

small:
  questions:
    reaction: A customer replies to a {{ item }} suggestion. Say whether they are interested, uninterested or asking.
    offer: Is X recommended, or only mentioned?
  cases:
    reaction: |
      Reply: "{{ excerpt }}"
      The customer is:
  words:
    reaction: {accepted: interested, rejected: not interested, neutral: undecided}
  silent:
    # It only asks, or only says whether the user knows the title. "No, not that one" is a verdict.
    reaction: |
      ^(?! \W* ((yes|no|nope|not|never|oh|hmm|that|this|one|it|X) \b\W*)+ $) \W* (
        ( (is|was|does)\ (it|that|this|X) | what('?s|\ is) | who | which | (do|can)\ you )\b
          [^.?!]* ([.?!]\W*|$)
        | ( (have|had)(n'?t)? | I've | seen | saw | heard | watched | tried | visited | maybe
          | yes | no | nope | not | never | oh | hmm | yet | already | actually | either | before
          | I | we | but | of | about | it | that | this | one | X | movie )(?![\w']) \W*
      )+$
