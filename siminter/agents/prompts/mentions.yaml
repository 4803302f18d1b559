include: shared

system: |
  You read a chat between a user and a recommender of {{ items }}, and record how the user rates
  each title that comes up.

questions:
  rating: |
    How does the user evaluate this {{ item }}, by name or by a clear reference such as "that one"?
    If their view changes, take the last. Answer with one label:
    - loved: strong praise, or a favorite.
    - liked: a plainly good opinion of it, or of how it sounds.
    - mixed: good and bad, or lukewarm.
    - disliked: a plainly poor opinion of it, or of how it sounds.
    - hated: strong dislike.
    - none: no evaluation. The title is only a point of comparison ("something like it"), or the
      user only asks about it, thanks the recommender, says whether they have {{ verb_past }} it,
      or says nothing. The recommender's praise never counts.
  unlisted: |
    List any title that either side names and that no rating question is about, each as
    {"quote", "name", "label"}: the user's words on it if any, the title as written, and a label as
    for rating. People, series of {{ items }} and the {{ category }} are not titles.

examples:
  rating: |
    X is my favorite, it's amazing! => loved
    I want something like X. => none
    That sounds good. => liked
    No, X is not for me. => disliked
    I haven't {{ verb_past }} it. What is it about? => none
    It was okay, a bit long. => mixed
    X was awful. => hated

small:
  questions:
    rating: What does the speaker think of the {{ item }} X? Answer none if they give no opinion.
