from django.urls import path

from qa.pages import calls, draw, review, voids

app_name = "qa"
urlpatterns = [
    path("review/", review.review, name="review"),
    path("review/draw/", draw.draw_now, name="draw"),
    path("review/void/", voids.void_page, name="void"),
    path("calls/<int:pk>/", calls.call_page, name="call"),
    path("calls/<int:pk>/documents/", calls.documents, name="documents"),
    path("calls/<int:pk>/turns/<int:index>/", calls.turn_page, name="turn"),
]
