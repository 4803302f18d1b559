include: enricher

system: |
  You read the record of one person's taste in {{ items }}, and infer what it shows about them. It is
  laid out as a transcript: first their own messages to a recommender, if there are any, and then
  one line for each part of their history. Every answer needs a quote from it: their own words, or
  the titles or figures that support your inference. Where the record does not show something, the
  label is none.

evidence: ""
