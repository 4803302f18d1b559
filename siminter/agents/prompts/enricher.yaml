include: shared

system: |
  You read an interview about {{ items }} and record what it shows about the interviewee. Some turns
  may have been removed. Every answer needs a quote from the interviewee that supports it by itself.
  Do not guess from the {{ category }} that they like, or from what the interviewer said. Where the
  interview does not show something, the label is none.

questions:
  aspect: |
    List the aspects of {{ items }} that they like or dislike, each as {"quote", "name", "label"}.
    The name is one to three words close to their own, and names a quality or element such as
    {{ example_aspects[:3] | join(", ") }}: never a title or a bare {{ category }}. The label is
    liked or disliked.
  decision_style: |
    How do they choose what to {{ verb }}? Answer {"quote", "label"}: rational (gathers facts and
    compares), intuitive (goes by feel), dependent (relies on others' advice), avoidant (puts the
    choice off), spontaneous (picks at once), or none.
  motivation: |
    What do they chiefly want from it? Answer {"quote", "label"}: arousal (thrills, excitement),
    relaxation (comfort, laughs, unwinding), escape (another world), social (time with others),
    learning, reflection (meaning, being moved), passing time, or none.
  novelty: |
    Do they seek the unfamiliar? Answer {"quote", "label"}: familiar (keeps to what they know),
    balanced, novel (seeks out what is new to them), or none.
  expertise: |
    How much do they show that they know? Answer {"quote", "label"}: novice (general impressions, or
    says that they know little), intermediate (compares titles, names people or kinds), expert
    (craft, history, precise terms), or none.

evidence: |
  # Their record
  Use it only to settle what an ambiguous answer means. It is no source of claims or quotes.
  {{ profile }}

# Asked singly, a question is put only to an answer that holds one of its cues, or whose question does.
cues:
  aspect: because of, really liked, don't like, dislike, love, loved, hate
  decision_style: decide, choose, pick
  motivation: why do you, {{ verb }} them to, makes me feel
  novelty: something new, familiar, stick to

examples:
  aspect_names: |
    I loved the beautiful music and the costumes in Y. => music, costumes
    I usually read reviews or ask a friend. => none
    I can't stand it when the pacing drags on. => pacing
    I want something like Y, my friend told me of it. => none
    I'm looking for a {{ item }} with witty dialogue and a clever twist. => dialogue, twist
  aspect: |
    I loved the music. [music] => liked
    I can't stand slow pacing. [pacing] => disliked
    It comes down to how good the costumes are. [costumes] => liked
    I don't enjoy too much gore. [gore] => disliked
  decision_style: |
    I read reviews and compare. => rational
    I loved the music. => none
    I ask my friends what is good. => dependent
    I go with my mood. => intuitive
    I dislike weak endings. => none
  motivation: |
    I want thrills. => arousal
    I read reviews first. => none
    It helps me unwind. => relaxation
    I dislike weak endings. => none
    I like things that make me think. => reflection
  novelty: |
    I stick to what I know. => familiar
    I loved the music. => none
    I am always up for something different. => novel
    I read reviews first. => none

small:
  questions:
    aspect_names: Copy the qualities of {{ items }} that the speaker likes or dislikes, or answer none.
    aspect: Is the thing in brackets liked or disliked?
    decision_style: How does the speaker choose? Answer none unless they say.
    motivation: Why does the speaker {{ verb }} {{ items }}? Answer none unless they say.
    novelty: Does the speaker prefer familiar or novel things? Answer none unless they say.
