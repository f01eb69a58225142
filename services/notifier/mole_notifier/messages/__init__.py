"""Events as people and programs read them: in chat, mail, webhooks and feeds."""
