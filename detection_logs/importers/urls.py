from django.urls import path

from detection_logs.importers.pages import upload_page
from detection_logs.importers.pull.recordings import recording

app_name = "importers"
urlpatterns = [
    path("upload/", upload_page, name="upload"),
    path("recordings/<int:pk>/", recording, name="recording"),
]
