# A model-written codebook for event_posts.csv.
instructions: |
  The posts are about the shared bicycles of 青柚单车. Label the author's own feeling toward the service.
labels:
  negative: Complains, mocks or is disappointed. Sarcastic praise is negative.
  neutral: Asks or informs without a feeling, or is about something else.
  positive: Praises, thanks or recommends.
