# No model reads these: they are the user's own words. Each line is one way to say it.

openings:
  aspect: Hi! I'm looking for {{ items }} to {{ verb }}.
  movie: Hi! Can you suggest something similar to a favorite of mine?
  mood: Hi! I'm in the mood for something to {{ verb }} today.
  expertise: Hi! I know what I like in {{ items }}.

title: |
  I liked {{ title }}.
  I really enjoyed {{ title }}.
  Something like {{ title }} would be good.
genre: |
  I usually go for {{ genre }}.
  I like {{ genre }} {{ items }}.

"yes": |
  Yes, I'd {{ verb }} that one.
  That sounds great, I'll {{ verb }} it.
"no": |
  No thanks, that's not for me.
  I'll pass on that one.
take: I'd love to {{ verb }} {{ title }}.
refuse: I don't want {{ title }}.
nothing: |
  Could you name something new for me?
  Which {{ item }} would you suggest?

more: |
  What else do you have?
  Can you suggest another?
goodbye: Thanks, goodbye!
