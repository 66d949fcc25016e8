from django.urls import path

from detection_logs.privacy.pages import erase_page

app_name = "privacy"
urlpatterns = [path("erase/", erase_page, name="erase")]
