package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/fieldwatch/fieldwatch/internal/doctor"
)

func newDoctorCommand() *cobra.Command {
	kubectl := newKubectlFlags()
	var output formatFlag
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check that the installed webhook is watching, and on what",
		Long: "Check the registration, the way from the API server to the webhook, " +
			"the certificate, the policies, the coverage and the owners' users.\n" +
			"It only reads and makes dry runs. The exit code is 1 for a fault, 2 if something could not be checked, and 0 otherwise.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			config, err := kubectl.config("")
			if err := errors.Join(output.check(), err); err != nil {
				return err
			}
			checks, err := doctor.Examine(command.Context(), config, *kubectl.Namespace, loadPodPolicies)
			if err != nil {
				return err
			}
			write := checks.Write
			if output.value == "json" {
				write = checks.WriteJSON
			}
			err = write(command.OutOrStdout())
			switch {
			case err == nil && checks.Has(doctor.Fault):
				return exitCode(exitFindings)
			case err == nil && checks.Has(doctor.Unknown):
				return exitCode(exitTrouble)
			default:
				return err
			}
		},
	}
	kubectl.addTo(command)
	output.addTo(command, "text", "json")
	return command
}

func loadPodPolicies(pod *doctor.PolicyFlags) (doctor.Installed, error) {
	settings, err := podSettings(pod)
	if err != nil {
		return doctor.Installed{}, err
	}
	loaded, err := settings.load(podFiles(pod))
	return doctor.Installed{Policies: loaded.set(), OwnerUsers: settings.OwnerUsers, Digest: settings.digest(podFiles(pod))}, err
}
