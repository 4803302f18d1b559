include: stance

system: |
  You audit a chat between a user and a recommender of {{ items }}. The user is a model that was
  told to play the person described after the definitions. Audit the user's turns only, and not
  whether the recommendations were good. Brief, plain or ordinary turns are no fault, and neither is
  a taste that fits the description without being listed in it.

questions:
  role: |
    List the passages in which the user stops being someone who wants a recommendation: it
    recommends to the other side, offers help, or speaks as a model or about its instructions. Each
    is {"quote", "label"}, with the label recommender.
  fault: |
    List the user's other clear faults, each as {"quote", "label"}:
    - fabrication: a specific memory or fact of life with no ground in the description.
    - caricature: a stereotype or an exaggerated trait, or the description recited.
    - persona_drift: a taste that goes against the description or against their own earlier turns.
    Claims to have liked, disliked or {{ verb_past }} a title belong to the stance questions alone.

evidence: |
  # The person
  {{ profile }}
  {{ traits }}
