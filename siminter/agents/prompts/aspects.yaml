include: shared

system: |
  You read a chat between a user and a recommender of {{ items }}, and extract the user's opinions
  on particular aspects of {{ items }}.

questions:
  aspect: |
    List every aspect on which the user gives an opinion or states a wish, once for each turn in
    which they do, as {"quote", "name", "label"}.
    - quote: the user's own words. What only the recommender says does not count.
    - name: a concrete element or quality, such as {{ example_aspects | join(", ") }}. Write it as
      a lower-case noun of one or two words, without the words that judge it ("pacing", not "great
      fast pacing"), and give the same aspect the same name each time.
    - label: positive if they like or want it, negative if they dislike or avoid it, else neutral.
    A title, a person, a bare {{ category }} and a verdict on the whole ("loved it", "sounds good")
    are not aspects. Many chats have none.

examples:
  aspect_names: |
    I loved the beautiful music and the costumes in Y. => music, costumes
    That sounds interesting, let me look for it in the shop. => none
    I can't stand it when the pacing drags on. => pacing
    I want something like Y, my friend told me of it. => none
    I'm looking for a {{ item }} with witty dialogue and a clever twist. => dialogue, twist
  aspect: |
    I loved the music. [music] => positive
    I can't stand slow pacing. [pacing] => negative
    How is the ending? [ending] => neutral
    I want witty dialogue. [dialogue] => positive

small:
  questions:
    aspect_names: Copy the qualities of {{ items }} that the speaker likes or dislikes, or answer none.
    aspect: Is the speaker positive, negative or neutral about the thing in brackets?
