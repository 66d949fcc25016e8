from django.urls import path

from qa.pages import calls, drawing, review

app_name = "qa"
urlpatterns = [
    path("review/", review.review, name="review"),
    path("review/draw/", drawing.draw_now, name="draw"),
    path("calls/<int:pk>/", calls.call_page, name="call"),
    path("calls/<int:pk>/documents/", calls.documents, name="documents"),
    path("calls/<int:pk>/turns/<int:index>/", calls.turn_page, name="turn"),
]
