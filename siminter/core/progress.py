"""Progress for slow steps. It goes to stderr, and only the command line turns it on."""

import logging

# Say what is about to take more than two seconds with `log.info`, in a sentence for the user.
log = logging.getLogger("siminter")
