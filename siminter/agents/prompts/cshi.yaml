include: simulator

persona: |
  They are after one particular {{ item }}. They do not know its title, and never guess at it.
  {% if known %}
  What they want: {{ known | join("; ") }}
  {% endif %}
  {% if liked %}
  Recently liked: {{ liked | join("; ") }}
  {% endif %}

openings:
  aspect: "[Open the chat.]"
  movie: "[Open the chat, and mention one {{ item }} that you recently liked.]"
  mood: "[Open the chat, and say that this is what you are in the mood for.]"
  expertise: "[Open the chat, as someone who knows what they want.]"

moves:
  request: Ask for a {{ item }} that has {{ known | join("; ") or "something new" }}.
  answer: >-
    Answer from what you recently liked and what you want ({{ known | join("; ") }}). If neither
    says, you have no preference.
  steer: Bring the chat back to what you want ({{ known | join("; ") }}).
  reject: That is not it. Turn it all down, and say what you want ({{ known | join("; ") }}).
  accept: That is the very {{ item }} that you were after. Take it, and say goodbye.

small:
  first:
    reject: No thanks, I want
    accept: Yes, that is
  persona: |
    {% if known %}
    You want a {{ item }} with {{ known | join(", ") }}.
    {% endif %}
    {% if liked %}
    You liked: {{ liked[-3:] | join(", ") }}.
    {% endif %}
