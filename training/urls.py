from django.urls import path

from training import pages

app_name = "training"
urlpatterns = [
    path("training/", pages.overview, name="overview"),
    path("review/likely-misses/", pages.likely_misses, name="likely_misses"),
    path("training/datasets/<int:pk>/", pages.dataset, name="dataset"),
    path("training/datasets/<int:pk>/download/", pages.download, name="download"),
    path("training/comparisons/<int:pk>/", pages.comparison, name="comparison"),
    path("training/comparisons/<int:pk>/reviews/", pages.request_reviews, name="request_reviews"),
    path("training/comparisons/<int:pk>/promote/<int:agent>/", pages.promote, name="promote"),
    path("training/roll-back/<int:agent>/", pages.roll_back, name="roll_back"),
]
