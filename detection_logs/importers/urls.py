from django.urls import path

from detection_logs.importers.pages import upload_page

app_name = "importers"
urlpatterns = [path("upload/", upload_page, name="upload")]
