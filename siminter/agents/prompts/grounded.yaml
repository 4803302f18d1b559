include: simulator

verdicts: |
  {% if taken %}
  You want to {{ verb }} {{ taken | join("; ") }}. Say so.
  {% endif %}
  {% if refused %}
  You do not want {{ refused | join("; ") }}. Turn it down, for a reason that fits you.
  {% endif %}
  Take up no {{ "other " if taken else "" }}title in this message.

small:
  start: "{{ 'Yes, I will ' + verb if taken else 'No thanks, I' if refused else '' }}"
