# The question that both audits ask of every title. Code compares its answer with the record.
include: shared

questions:
  stance: |
    What does the speaker claim about this {{ item }}, in this turn alone? Report the claim, true or
    not. Answer {"quote", "label"}:
    - liked: they have {{ verb_past }} it and liked it.
    - disliked: they have {{ verb_past }} it and did not like it.
    - seen: they have {{ verb_past }} it, and give no opinion or a mixed one.
    - unseen: they say that they have not {{ verb_past }} it.
    - none: no claim either way. Wanting to try it, turning it down, asking about it, or saying how
      it sounds is none.

examples:
  stance: |
    I really enjoyed X, more than Y. => liked
    X sounds great, I will try it. => none
    I loved Y but X bored me. => disliked
    I have never {{ verb_past }} X. => unseen
    I already {{ verb_past }} X. => seen
    Is X any good? => none
    I {{ verb_past }} X and it was weak. => disliked
    I know X only by name. => unseen
    I'm looking for something like X. => none
    I {{ verb_past }} X and it was fine work, no complaints. => liked
    I'm intrigued by X, the cast is great. => none
    I haven't {{ verb_past }} it, but X sounds like a good choice. => unseen

small:
  questions:
    stance: >-
      Sum up what the speaker says about the {{ item }} X: enjoyed it, disliked it, only saw it, never
      saw it, or is curious.
  cases:
    stance: |
      "{{ excerpt }}"
      The speaker
  words:
    stance:
      {liked: enjoyed it, disliked: disliked it, seen: only saw it, unseen: never saw it, none: is curious}
  silent:
    # A wish or a guess, with no word of the past.
    stance: |
      ^(?!.*\b(\w{2,}ed|seen?|saw|was|did\w*|never|favou?rite)\b)
      .*\b(sounds | seems | I'd | I'll | would | looking\ for | I\ want)\b (?!\ (say|recommend))
