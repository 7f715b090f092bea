from django.contrib.admin.apps import SimpleAdminConfig


class ConsoleConfig(SimpleAdminConfig):
    """Makes the console `admin.site`. No model is registered: a raw model form would bypass the operations."""

    default_site = "memoryhub.console.site.ConsoleSite"
