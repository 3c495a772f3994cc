package webhook

import (
	"encoding/json"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// writeAllowed is the only answer that fieldwatch gives to a review.
func writeAllowed(w http.ResponseWriter, review *review, notes notes) {
	apiVersion := "admission.k8s.io/v1"
	if review.apiVersion == apiVersion+"beta1" {
		apiVersion = review.apiVersion
	}
	w.Header().Set("Content-Type", "application/json")
	// If the client has gone, there is nobody to tell.
	_ = json.NewEncoder(w).Encode(&admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: "AdmissionReview"},
		Response: &admissionv1.AdmissionResponse{
			UID:              types.UID(review.uid),
			Allowed:          true,
			Warnings:         notes.warnings,
			AuditAnnotations: notes.annotations(),
		},
	})
}
