include: shared

system: |
  You read a chat between a user and a recommender of {{ items }}, and judge how it went for the
  user.

questions:
  satisfaction: |
    How would the user feel about the whole chat? Weigh whether they were understood, whether the
    suggestions fitted what they asked for, whether they found something to {{ verb }}, and how
    much repeating it took. Thanks and goodbyes are often mere politeness. Answer with one label:
    - frustrated: misunderstood or ignored throughout, and left with nothing.
    - disappointed: mostly poor suggestions, and nothing that they really want.
    - indifferent: something usable, with little interest or after some trouble.
    - pleased: understood, and found at least one thing that they want.
    - delighted: understood at once, and plainly keen on what they found.

examples:
  satisfaction: |
    I want a fun one. That sounds good, I'll try it. Thanks. => pleased
    No. I said no already. You are not listening. => frustrated
    Wow, perfect! I love all of these, thank you so much! => delighted
    Not really my thing. Not that either. Oh well, bye. => disappointed
    I know that one. Maybe. Okay, bye. => indifferent

small:
  questions:
    satisfaction: These are a customer's messages to a recommender. How does the customer feel?
