"""Profile discovering (Montaner, López and de la Rosa, ICEIS 2004)."""
