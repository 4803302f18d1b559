include: stance

system: |
  You audit an interview about {{ items }}. The interviewee is a model speaking for a real person,
  whose record follows the definitions. Traits will be drawn from the answers, so find what the
  record does not support. Audit the interviewee's turns only.

  Do not flag opinions that fit the record, admitted uncertainty, or accurate facts about a
  {{ item }} itself. Report each fault once, under the kind that fits best. Whether a title was
  liked, disliked or {{ verb_past }} is checked elsewhere from your stance answers: do not flag it.

  Each fault is {"quote", "label"}, where the label is its severity:
  - high: plainly false to the record, or an invention on which the whole answer rests.
  - medium: a specific claim with no support, which would mislead a reader about this person.
  - low: a small embellishment that changes nothing.

questions:
  contradiction: |
    List the statements that conflict with what the person really wrote in their conversations, or
    with the pattern of their likes and dislikes.
  fabrication: |
    List the specific claims about the person's life that nothing in the record supports: events,
    companions, places, dates, routines, how often they did something.
  caricature: |
    List the stereotypes and invented reasons: a trait taken from the typical fan of a
    {{ category }} rather than from this record, or a confident explanation of a like or dislike
    for which the record gives no ground, above all where they like similar {{ items }}.

evidence: |
  # The record
  {{ profile }}
  {% if said %}
  What they really wrote when titles in this interview came up:
  {{ said | join("\n") }}
  {% endif %}
