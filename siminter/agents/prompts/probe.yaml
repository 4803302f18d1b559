question: >-
  Do not write a chat message. Reply with one JSON object: "score", from 1 (you would hate it) to 10
  (you would love it), and "accept", true if you would take this suggestion and false if not.
