from django.contrib.admin import apps


class SiteConfig(apps.AdminConfig):
    """Stands in for `django.contrib.admin` among the installed apps."""

    default = False
    default_site = "backoffice.site.Site"
